// Carries out one JSON command a line on the client, and prints its state after each.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Threading;
using Flowband;

static class Driver
{
    static FlowbandClient client;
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
            object result = Run((string)words[0], words[1], words[2], words[3]);
            client.Update();
            Console.WriteLine(Json.Write(new Data {
                { "result", result }, { "settings", client.Settings }, { "challenge", client.Challenge },
                { "queued", client.Queued }, { "online", client.Online }, { "errors", errors },
                { "decided", decided } }));
        }
    }

    static object Run(string name, object first, object second, object third)
    {
        switch (name)
        {
            case "open": return Open((Data)first);
            case "token": client.Token = (string)first; break;
            case "observe": client.Observe((Data)first, (Data)second); break;
            case "adjust": client.Adjust((Data)first); break;
            case "event": client.Event((string)first); break;
            case "control": client.Control((Data)first); break;
            case "observeChallenge": client.ObserveChallenge((string)first, (double)second, (Data)third); break;
            case "next": client.Next((double)first, (Data)second); break;
            case "beginRound": return client.BeginRound();
            case "save": return client.Save();
            case "flush": return RunFrames(() => client.Queued == 0, (double)first);
            case "ask":
                Data answer = null;
                client.Ask((string)first, (Data)second, reply => answer = reply);
                RunFrames(() => answer != null, 30);
                return answer;
            default: throw new ArgumentException(name);
        }
        return null;
    }

    static string Open(Data options)
    {
        client = new FlowbandClient(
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
            client.Update();
        return done();
    }
}
