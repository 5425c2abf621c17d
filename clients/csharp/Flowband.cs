// A client for `flowband serve`, for Unity, Mono and .NET. MIT licence.
//
// Calls return at once. They wait in a queue, go out in order, and are sent again with the same id
// until the service acknowledges them. Meanwhile Settings keeps its last value. Use a client from
// one thread and call Update() each frame: all changes and callbacks happen there.

using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;

namespace Flowband
{
    /// <summary>A JSON object. Numbers arrive as double, and arrays as List&lt;object&gt;.</summary>
    public class Data : Dictionary<string, object>
    {
        public object Find(string name) { return ContainsKey(name) ? this[name] : null; }
        public double Number(string name) { return Convert.ToDouble(this[name], Json.Culture); }
        public string Text(string name) { return Convert.ToString(this[name], Json.Culture); }

        internal static Data Merged(params object[] parts)
        {
            var merged = new Data();
            foreach (var part in parts.OfType<IDictionary>())
                foreach (DictionaryEntry entry in part) merged[(string)entry.Key] = entry.Value;
            return merged;
        }
    }

    /// <summary>POSTs JSON without blocking, then calls back once, on any thread, with the status
    /// (0 for no answer) and the reply.</summary>
    public delegate void Transport(string url, string token, string body, Action<int, string> done);

    public sealed class FlowbandClient
    {
        const int LargestBatch = 100, LongestQueue = 10000, TimeoutMs = 15000;
        const double FirstRetrySeconds = 0.25, LongestRetrySeconds = 10;

        /// <summary>The latest settings from the service, or else those passed in.</summary>
        public Data Settings { get; private set; }
        /// <summary>The challenge that Next last chose.</summary>
        public string Challenge { get; private set; }
        /// <summary>The latest decision, with its "status" and "reason".</summary>
        public Data Decision { get; private set; }
        /// <summary>False from a failed request until the next one that is answered.</summary>
        public bool Online { get { return failures == 0; } }
        /// <summary>How many calls the service has yet to acknowledge.</summary>
        public int Queued { get { return queue.Count; } }
        public string Player { get; private set; }
        public string Token { get; set; }
        /// <summary>Replace this where there are no threads, as in Unity's WebGL player.</summary>
        public Transport Transport = PostInBackground;
        public event Action<Data> Decided;
        public event Action<string> Refused;

        readonly string players;
        readonly List<Data> queue = new List<Data>();
        readonly ConcurrentQueue<Action> answers = new ConcurrentQueue<Action>();
        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly Random jitter = new Random(Guid.NewGuid().GetHashCode());
        Data context, round;
        int batch = LargestBatch, failures;
        double sendAt;
        bool sending;

        /// <summary>With no player, the client enrols a new one, which Save() then keeps.</summary>
        public FlowbandClient(string url, string model, string player = null, string token = null,
                              Data settings = null, string saved = null)
        {
            players = url.TrimEnd('/') + "/v1/models/" + Uri.EscapeDataString(model) + "/players";
            var state = string.IsNullOrEmpty(saved) ? new Data() : (Data)Json.Read(saved);
            Player = player ?? (string)state.Find("player");
            Token = token ?? (string)state.Find("token");
            Settings = Data.Merged(settings, state.Find("settings"));
            Challenge = (string)state.Find("challenge");
            context = Data.Merged(state.Find("context"));
            if (state.ContainsKey("queue")) queue.AddRange(((IList)state["queue"]).Cast<Data>());
        }

        /// <summary>The settings for a round. Until the next, observations carry these.</summary>
        public Data BeginRound()
        {
            round = Data.Merged(Settings);
            return Data.Merged(round);
        }

        /// <summary>Report what happened. It carries its settings and context with it.</summary>
        public void Observe(Data values, Data options = null)
        {
            var fields = Data.Merged(options);
            fields["values"] = values;
            fields["settings"] = Data.Merged(round ?? Settings, fields.Find("settings"));
            fields["context"] = Data.Merged(context, fields.Find("context"));
            Add("observe", fields);
        }

        /// <summary>Ask for new settings. Takes "context", "progress" and "at".</summary>
        public void Adjust(Data options = null)
        {
            var fields = Data.Merged(options);
            fields["context"] = context = Data.Merged(context, fields.Find("context"));
            // After an outage, one step is taken: a step for every round missed would be a leap.
            if (!Online) queue.RemoveAll(each => each.Text("call") == "adjust");
            Add("adjust", fields);
        }

        /// <summary>Say that something has happened for which a change may be waiting.</summary>
        public void Event(string name) { Add("event", new Data { { "name", name } }); }

        /// <summary>Set "offset" or "traits".</summary>
        public void Control(Data controls) { Add("control", controls); }

        /// <summary>Takes "skill", "attempts", "features", "at" and "duration".</summary>
        public void ObserveChallenge(string challenge, double outcome, Data options = null)
        {
            var result = new Data { { "challenge", challenge }, { "outcome", outcome } };
            Add("observe", Data.Merged(options, result));
        }

        /// <summary>Takes "among", "progress", "variety", "seed" and "at".</summary>
        public void Next(double target, Data options = null)
        {
            Add("next", Data.Merged(options, new Data { { "target", target } }));
        }

        /// <summary>Ask "forecast", "plan" or "group" directly. On failure the reply is null.</summary>
        public void Ask(string route, Data body, Action<Data> done)
        {
            if (Player == null) { answers.Enqueue(() => done(null)); return; }
            Post(PlayerUrl(route), body ?? new Data(), (status, reply) =>
            {
                if (status / 100 == 4) Report(reply);
                done(status == 200 ? reply : null);
            });
        }

        /// <summary>JSON text for the game's save file. It holds the player's token.</summary>
        public string Save()
        {
            return Json.Write(new Data {
                { "player", Player }, { "token", Token }, { "settings", Settings },
                { "challenge", Challenge }, { "context", context }, { "queue", queue } });
        }

        /// <summary>Take in any answers, and send what is due. Never waits.</summary>
        public void Update()
        {
            Action answer;
            while (answers.TryDequeue(out answer)) answer();
            if (sending || clock.Elapsed.TotalSeconds < sendAt) return;
            if (Player == null) Enrol();
            else if (queue.Count > 0) Send(queue.Take(batch).ToList());
        }

        void Add(string call, Data fields)
        {
            // A copy, since the game may go on to change its own objects.
            var entry = (Data)Json.Read(Json.Write(fields));
            entry["call"] = call;
            entry["id"] = entry.Find("id") ?? Guid.NewGuid().ToString("N");
            queue.Add(entry);
            if (queue.Count <= LongestQueue) return;
            queue.RemoveAt(0);
            Report(new Data { { "detail", "The queue is full, so its oldest call was dropped." } });
        }

        void Enrol()
        {
            sending = true;
            Post(players, new Data(), (status, reply) =>
            {
                sending = false;
                if (status != 200 || !reply.ContainsKey("token")) { BackOff(status, reply); return; }
                failures = 0;
                Player = reply.Text("player");
                Token = reply.Text("token");
            });
        }

        void Send(List<Data> calls)
        {
            sending = true;
            Post(PlayerUrl("batch"), new Data { { "calls", calls } }, (status, reply) =>
            {
                sending = false;
                var replies = reply.Find("replies") as IList;
                if (status == 200 && replies != null && replies.Count == calls.Count)
                    Accept(calls, replies.Cast<Data>().ToList());
                else if (status == 413 && calls.Count > 1)
                    batch = (calls.Count + 1) / 2;
                else if (status == 413 || reply.ContainsKey("index"))
                {
                    queue.Remove(calls[status == 413 ? 0 : (int)reply.Number("index")]);
                    Report(reply);
                }
                else BackOff(status, reply);
            });
        }

        void Accept(List<Data> calls, List<Data> replies)
        {
            failures = 0;
            batch = LargestBatch;
            queue.RemoveAll(new HashSet<Data>(calls).Contains);
            replies.RemoveAll(each => !each.ContainsKey("settings") && !each.ContainsKey("challenge"));
            foreach (var reply in replies)
            {
                Settings = (Data)reply.Find("settings") ?? Settings;
                Challenge = (string)reply.Find("challenge") ?? Challenge;
                Decision = (Data)reply.Find("decision") ?? Decision;
            }
            if (Decided != null) replies.ForEach(Decided);
        }

        void BackOff(int status, Data reply)
        {
            double pause = Math.Min(FirstRetrySeconds * Math.Pow(2, failures++), LongestRetrySeconds);
            sendAt = clock.Elapsed.TotalSeconds + pause * (0.5 + jitter.NextDouble() / 2);
            // A wrong token or model is worth telling, once; the calls are kept until it is mended.
            if (status / 100 == 4 && status != 429 && failures == 1) Report(reply);
        }

        void Report(Data reply)
        {
            if (Refused != null) Refused(Convert.ToString(reply.Find("detail") ?? "Refused."));
        }

        string PlayerUrl(string route)
        {
            return players + "/" + Uri.EscapeDataString(Player) + "/" + route;
        }

        void Post(string url, Data body, Action<int, Data> done)
        {
            Transport(url, Token, Json.Write(body), (status, text) =>
            {
                Data reply;
                try { reply = Json.Read(text ?? "") as Data; }
                catch (FormatException) { reply = null; } // A proxy answered, or nothing did.
                if (reply == null && status == 200) status = 0;
                answers.Enqueue(() => done(status, reply ?? new Data()));
            });
        }

        static void PostInBackground(string url, string token, string body, Action<int, string> done)
        {
            ThreadPool.QueueUserWorkItem(_ =>
            {
                int status = 0;
                string text = null;
                try
                {
                    using (var response = Respond(url, token, Encoding.UTF8.GetBytes(body)))
                    using (var reader = new StreamReader(response.GetResponseStream()))
                    {
                        text = reader.ReadToEnd();
                        status = (int)response.StatusCode;
                    }
                }
                catch (Exception) { } // Uncaught on this thread, it would end the game.
                done(status, text);
            });
        }

        static HttpWebResponse Respond(string url, string token, byte[] body)
        {
            var request = (HttpWebRequest)WebRequest.Create(url);
            request.Method = "POST";
            request.ContentType = "application/json";
            request.Timeout = request.ReadWriteTimeout = TimeoutMs;
            request.AllowAutoRedirect = false;
            request.ServicePoint.Expect100Continue = false;
            request.ServicePoint.UseNagleAlgorithm = false;
            if (token != null) request.Headers["Authorization"] = "Bearer " + token;
            using (var stream = request.GetRequestStream()) stream.Write(body, 0, body.Length);
            try { return (HttpWebResponse)request.GetResponse(); }
            catch (WebException error) when (error.Response != null)
            {
                return (HttpWebResponse)error.Response;
            }
        }
    }

    /// <summary>Unity's JsonUtility reads no dictionaries, and System.Text.Json is not there.</summary>
    static class Json
    {
        public static readonly CultureInfo Culture = CultureInfo.InvariantCulture;
        static readonly Regex Token = new Regex(@"""(?>[^""\\]+|\\.)*""|[{}\[\]]|[^\s,:{}\[\]""]+");
        static readonly Regex Unsafe = new Regex(@"[^ -~]|[""\\]");

        public static string Write(object value)
        {
            if (value == null) return "null";
            if (value is bool) return (bool)value ? "true" : "false";
            if (value is DateTime) return Write(((DateTime)value).ToUniversalTime().ToString("o"));
            if (value is string || value is char || value is Enum)
                return "\"" + Unsafe.Replace(value.ToString(), Escape) + "\"";
            if (value is IDictionary)
            {
                var pairs = Data.Merged(value).Select(each => Write(each.Key) + ":" + Write(each.Value));
                return "{" + string.Join(",", pairs) + "}";
            }
            if (value is IEnumerable)
                return "[" + string.Join(",", ((IEnumerable)value).Cast<object>().Select(Write)) + "]";
            if (value is long || value is ulong) return Convert.ToString(value, Culture);
            double number = Convert.ToDouble(value, Culture);
            if (double.IsNaN(number) || double.IsInfinity(number)) return "null";
            // Widened to a double, 0.1f would be sent as 0.10000000149.
            return value is float ? ((float)value).ToString("R", Culture) : number.ToString("R", Culture);
        }

        public static object Read(string text)
        {
            var token = Token.Match(text);
            return Value(ref token);
        }

        static string Escape(Match found) { return "\\u" + ((int)found.Value[0]).ToString("x4"); }

        static object Value(ref Match token)
        {
            if (!token.Success) throw new FormatException("The JSON ends early.");
            string word = token.Value;
            token = token.NextMatch();
            if (word == "{" || word == "[")
            {
                var items = new List<object>();
                while (token.Value != (word == "{" ? "}" : "]")) items.Add(Value(ref token));
                token = token.NextMatch();
                if (word == "[") return items;
                var data = new Data();
                for (int i = 1; i < items.Count; i += 2) data[Convert.ToString(items[i - 1])] = items[i];
                return data;
            }
            if (word == "null") return null;
            if (word == "true" || word == "false") return word == "true";
            double number;
            if (double.TryParse(word, NumberStyles.Float, Culture, out number)) return number;
            if (word[0] != '"') throw new FormatException("This is not JSON.");
            try { return Regex.Unescape(word.Substring(1, word.Length - 2)); }
            catch (ArgumentException) { throw new FormatException("This is not JSON."); }
        }
    }
}
