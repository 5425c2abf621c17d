// Carries out one JSON command a line on a client, and prints its state after each.
// Clients stand in numbered tabs, as several copies of a game would.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Threading;
using Flowband;
using Flowband.ClientParts;

static class Driver
{
    static readonly FlowbandClient[] tabs = new FlowbandClient[2];
    static int tab;
    static FlowbandClient client { get { return tabs[tab]; } }
    static readonly List<string> errors = new List<string>();
    static int decided;

    static void Main()
    {
        var commas = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        commas.NumberFormat.NumberDecimalSeparator = ",";
        commas.NumberFormat.NumberGroupSeparator = ".";
        CultureInfo.DefaultThreadCurrentCulture = commas;
        for (string line; (line = Console.ReadLine()) != null;)
        {
            var words = (List<object>)Json.Read(line);
            words.AddRange(new object[3]);
            object result;
            try { result = Run((string)words[0], words[1], words[2], words[3]); }
            catch (ArgumentException error) { result = new Data { { "thrown", error.Message } }; }
            Frame();
            Console.WriteLine(Json.Write(new Data {
                { "result", result }, { "settings", client?.Settings }, { "challenge", client?.Challenge },
                { "queued", client?.Queued }, { "online", client?.Online }, { "errors", errors },
                { "decided", decided }, { "dealt", client?.Dealt } }));
        }
    }

    static object Run(string name, object first, object second, object third)
    {
        switch (name)
        {
            case "open": return Open((Data)first);
            case "tab": tab = (int)(double)first; break;
            case "repeat":
                for (int n = 0; n < (double)first; n++) Run((string)second, third, null, null);
                break;
            case "token": client.Token = (string)first; break;
            case "observe": client.Observe((Data)first, (Data)second); break;
            case "adjust": client.Adjust((Data)first); break;
            case "event": client.Event((string)first); break;
            case "control": client.Control((Data)first); break;
            case "observeChallenge": client.ObserveChallenge((string)first, (double)second, (Data)third); break;
            case "deal": client.Deal(((List<object>)first).ConvertAll(each => (double)each), (string)second); break;
            case "next": client.Next((double?)first, (Data)second); break;
            case "beginRound": return client.BeginRound();
            case "save": return first == null ? client.Save() : client.Save((string)first);
            case "flush": return RunFrames(() => client.Queued == 0, (double)first);
            case "ask":
                Data answer = null;
                client.Ask((string)first, (Data)second, reply => answer = reply);
                RunFrames(() => answer != null, 30);
                return answer;
            case "fetchModel":
                Data fetched = null;
                client.FetchModel(text => fetched = new Data { { "data", text } });
                RunFrames(() => fetched != null, 30);
                return fetched;
            default: throw new ArgumentException(name);
        }
        return null;
    }

    static string Open(Data options)
    {
        tabs[tab] = new FlowbandClient(
            options.Text("url"), options.Text("model"), (string)options.Find("player"),
            (string)options.Find("token"), (Data)options.Find("settings"), (string)options.Find("saved"));
        client.Refused += errors.Add;
        client.Decided += reply => decided++;
        RunFrames(() => client.Player != null, 30);
        return client.Player;
    }

    static bool RunFrames(Func<bool> done, double seconds)
    {
        for (var end = DateTime.UtcNow.AddSeconds(seconds); !done() && DateTime.UtcNow < end; Thread.Sleep(5))
            Frame();
        return done();
    }

    static void Frame()
    {
        foreach (var each in tabs) each?.Update();
    }
}
