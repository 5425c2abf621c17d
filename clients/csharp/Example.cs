// flowband serve examples/arena/game.toml
// mcs -out:example.exe clients/csharp/*.cs && mono example.exe [URL] [MODEL]
using System;
using System.Threading;
using Flowband;

static class Example
{
    static void Main(string[] words)
    {
        string url = words.Length > 0 ? words[0] : "http://127.0.0.1:8000";
        string model = words.Length > 1 ? words[1] : "game";
        var flowband = new FlowbandClient(url, model, "grace", settings: new Data { { "enemies", 4 } });
        flowband.Decided += reply => Console.WriteLine("  " + flowband.Decision.Text("reason"));
        flowband.Refused += Console.Error.WriteLine;

        for (int round = 1; round <= 5; round++)
        {
            int enemies = (int)flowband.BeginRound().Number("enemies");
            int deaths = enemies / 4; // Your game goes here.
            Console.WriteLine($"Round {round}: {enemies} enemies, {deaths} deaths.");
            flowband.Observe(new Data { { "deaths", deaths } });
            flowband.Adjust();
            for (int frame = 0; frame < 300 && flowband.Queued > 0; frame++)
            {
                flowband.Update(); // In Unity, from a MonoBehaviour's Update.
                Thread.Sleep(16);
            }
        }
    }
}
