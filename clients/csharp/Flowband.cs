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
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using Flowband.ClientParts;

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

    public sealed class FlowbandClient
    {
        const int LargestBatch = 100, LongestQueue = 10000, TimeoutMs = 15000;
        const double FirstRetrySeconds = 0.25, LongestRetrySeconds = 10;

        /// <summary>POSTs JSON without blocking, or GETs if the body is null. Then calls back once, on
        /// any thread, with the status (0 for no answer) and the reply.</summary>
        public delegate void Sender(string url, string token, string body, Action<int, string> done);

        /// <summary>The latest settings from the service, or else those passed in.</summary>
        public Data Settings { get; private set; }
        /// <summary>The challenge that Next last chose.</summary>
        public string Challenge { get; private set; }
        /// <summary>The target that Deal last drew.</summary>
        public double? Dealt { get; private set; }
        /// <summary>The latest decision, with its "status" and "reason".</summary>
        public Data Decision { get; private set; }
        /// <summary>False from a failed request until the next one that is answered.</summary>
        public bool Online { get { return failures == 0; } }
        /// <summary>How many calls the service has yet to acknowledge.</summary>
        public int Queued { get { return queue.Count; } }
        public string Player { get; private set; }
        /// <summary>The queue goes out under a new token at once.</summary>
        public string Token
        {
            get { return token; }
            set
            {
                if (value == token) return;
                token = value;
                sendAt = 0;
                reported.Clear();
            }
        }
        /// <summary>Replace this where there are no threads, as in Unity's WebGL player.</summary>
        public Sender Transport = SendInBackground;
        public event Action<Data> Decided;
        public event Action<string> Refused;

        readonly string model, modelUrl;
        readonly List<Data> queue = new List<Data>();
        readonly ConcurrentQueue<Action> answers = new ConcurrentQueue<Action>();
        readonly HashSet<string> reported = new HashSet<string>();
        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly Random jitter = new Random(Guid.NewGuid().GetHashCode());
        List<Data> others;              // What other players left queued, until they come back.
        HashSet<string> savedCalls;     // This client's own, as of its last save.
        Data context, round;
        Data replaced;                  // The adjustment to fall back on, if the latest is refused.
        object progress;
        object step;                    // The id of the first adjustment since one was answered.
        long erased;                    // The latest erasure that the queue has been cleared for.
        long lastMade;
        string token;
        int batch = LargestBatch, failures;
        double sendAt, giveUpAt;
        object underWay;                // Stands for the request whose answer is awaited.
        bool modelUnknown;

        /// <summary>With no player, the client enrols a new one, which Save() then keeps.</summary>
        public FlowbandClient(string url, string model, string player = null, string token = null,
                              Data settings = null, string saved = null)
        {
            if (player == "" || player == "." || player == "..")
                throw new ArgumentException("Give a player's id, or null to enrol a new one.", "player");
            this.model = model;
            modelUrl = url.TrimEnd('/') + "/v1/models/" + Uri.EscapeDataString(model);
            Player = player;
            var states = SaveFile.Read(saved);
            var mine = states.Find(IsMine) ?? new Data();
            others = OthersAmong(states, mine);
            Player = player ?? (string)mine.Find("player");
            this.token = string.IsNullOrEmpty(token) ? (string)mine.Find("token") : token;
            Settings = Data.Merged(settings, mine.Find("settings"));
            Challenge = (string)mine.Find("challenge");
            context = Data.Merged(mine.Find("context"));
            progress = mine.Find("progress");
            savedCalls = new HashSet<string>(SaveFile.CallsOf(mine).Select(KeyOf));
            SaveFile.CallsOf(mine).ForEach(Enqueue);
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
        public void Adjust(Data options = null) { Add("adjust", options); }

        /// <summary>Say that something has happened for which a change may be waiting.</summary>
        public void Event(string name) { Add("event", new Data { { "name", name } }); }

        /// <summary>Set "offset", "traits", or "mode" to "off" or "on".</summary>
        public void Control(Data controls) { Add("control", controls); }

        /// <summary>Takes "skill", "attempts", "features", "at" and "duration".</summary>
        public void ObserveChallenge(string challenge, double outcome, Data options = null)
        {
            var result = new Data { { "challenge", challenge }, { "outcome", outcome } };
            Add("observe", Data.Merged(options, result));
        }

        /// <summary>Aim at one of the targets, drawn by the player's id and the study's name. None
        /// ends the trial.</summary>
        public void Deal(IEnumerable<double> targets, string study = "study")
        {
            Add("deal", new Data { { "targets", targets }, { "study", study } });
        }

        /// <summary>With no target, the one that was dealt holds. Takes "among", "progress",
        /// "variety", "seed" and "at".</summary>
        public void Next(double? target = null, Data options = null)
        {
            Add("next", Data.Merged(options, new Data { { "target", target } }));
        }

        /// <summary>Ask "forecast", "plan" or "group" directly. On failure the reply is null.</summary>
        public void Ask(string route, Data body, Action<Data> done)
        {
            if (Player == null) { answers.Enqueue(() => done(null)); return; }
            Post(PlayerUrl(route), body ?? new Data(), (status, reply, _) =>
            {
                if (status / 100 == 4) Report(Detail(reply));
                done(status == 200 ? reply : null);
            });
        }

        /// <summary>The model in service, for an exported game to Load. On failure it is null.</summary>
        public void FetchModel(Action<string> done)
        {
            string whose = Player == null ? "" : "?player=" + Uri.EscapeDataString(Player);
            Transport(modelUrl + "/data" + whose, Token, null, (status, text) => answers.Enqueue(() =>
                done(status == 200 && text.StartsWith("{\"flowband\"", StringComparison.Ordinal) ? text : null)));
        }

        /// <summary>Text for the game's save file. It holds the player's token. Where two copies of
        /// the game share the file, pass what it now holds, and the other's calls are kept.</summary>
        public string Save(string stored = null)
        {
            var calls = new List<Data>(queue);
            var own = new HashSet<string>(queue.Select(KeyOf));
            if (!string.IsNullOrEmpty(stored))
            {
                var states = SaveFile.Read(stored);
                var shared = states.Find(each => IsMine(each) && (Player != null || each.Find("player") == null));
                others = OthersAmong(states, shared);
                savedCalls.UnionWith(own);
                calls.AddRange(SaveFile.CallsOf(shared).Where(each => !savedCalls.Contains(KeyOf(each))));
            }
            savedCalls = own;
            var mine = new Data {
                { "model", modelUnknown ? null : model }, // So that mending the name keeps the calls.
                { "player", Player }, { "token", Token }, { "settings", Settings },
                { "challenge", Challenge }, { "context", context }, { "progress", progress },
                { "queue", calls.OrderBy(each => each.Number("made")).ToList() } };
            return SaveFile.Write(new[] { mine }.Concat(others), () =>
                answers.Enqueue(() => ReportOnce("The save is full, so its oldest calls were left out.")));
        }

        /// <summary>Take in any answers, and send what is due. Never waits.</summary>
        public void Update()
        {
            Action answer;
            while (answers.TryDequeue(out answer)) answer();
            double now = clock.Elapsed.TotalSeconds;
            if (underWay != null && now > giveUpAt) // A game's own Transport may have no time limit.
            {
                underWay = null;
                BackOff(0, new Data());
            }
            if (underWay != null || now < sendAt) return;
            if (Player == null) Enrol();
            else if (queue.Count > 0) Send(queue.Take(batch).ToList());
        }

        bool IsMine(Data state)
        {
            var owner = (string)state.Find("player");
            bool samePlayer = Player == null || owner == null || owner == Player;
            return samePlayer && ((string)state.Find("model") ?? model) == model;
        }

        static List<Data> OthersAmong(List<Data> states, Data mine)
        {
            return states.FindAll(each => each != mine && SaveFile.CallsOf(each).Count > 0);
        }

        static string KeyOf(Data call) { return call.Text("call") + " " + call.Text("id"); }

        static bool IsAdjustment(Data call) { return call.Text("call") == "adjust"; }

        void Add(string call, Data fields)
        {
            // A copy, since the game may go on to change its own objects.
            var entry = (Data)Json.Read(Json.Write(fields ?? new Data()));
            entry["call"] = call;
            entry["id"] = entry.Find("id") ?? NewId();
            // In microseconds, and always rising, so that it also gives the calls' order.
            entry["made"] = Math.Max(1000 * UnixMs(), lastMade + 1);
            Enqueue(entry);
        }

        void Enqueue(Data call)
        {
            object adjust = call.Find("adjust");
            call.Remove("adjust");
            if (IsAdjustment(call)) ReplaceAdjustment(call);
            queue.Add(call);
            lastMade = Math.Max(lastMade, (long)call.Number("made"));
            if (queue.Count > LongestQueue)
            {
                queue.RemoveAt(0);
                answers.Enqueue(() => Report("The queue is full, so its oldest call was dropped."));
            }
            if (adjust == null || adjust.Equals(false)) return;
            var asked = adjust as Data ?? new Data { { "at", call.Find("at") } };
            Enqueue(Data.Merged(asked, new Data {
                { "call", "adjust" }, { "id", call["id"] }, { "made", call.Number("made") + 1 } }));
        }

        /// <summary>Unanswered adjustments make one step: a step for each round would be a leap.</summary>
        void ReplaceAdjustment(Data call)
        {
            context = Data.Merged(context, call.Find("context"));
            call["context"] = Data.Merged(context);
            var reached = call.Find("progress") as double?;
            if (reached >= 0 && reached <= 1) progress = reached;
            call["progress"] = call.Find("progress") ?? progress;
            call["replaces"] = call.Find("replaces") ?? step;
            step = call["replaces"] ?? call["id"];
            replaced = queue.FindLast(IsAdjustment);
            queue.Remove(replaced);
        }

        void Enrol()
        {
            Request(modelUrl + "/players", new Data(), (status, reply, _) =>
            {
                if (status != 200 || !reply.ContainsKey("token")) { BackOff(status, reply); return; }
                failures = 0;
                Player = reply.Text("player");
                Token = reply.Text("token");
            });
        }

        void Send(List<Data> calls)
        {
            var listed = calls.ConvertAll(each => Data.Merged(each));
            listed.ForEach(each => each.Remove("made"));
            var body = new Data { { "calls", listed }, { "lenient", true }, { "erased", erased } };
            long sent = UnixMs();
            Request(PlayerUrl("batch"), body, (status, reply, received) =>
            {
                var replies = reply.Find("replies") as IList;
                if (status == 200 && replies != null && replies.Count == calls.Count)
                    Accept(calls, replies.Cast<Data>().ToList());
                else if (status == 410 && reply.Find("erased") as double? > erased)
                    DropErased(reply, sent, received);
                else if (status == 413 && calls.Count > 1)
                    batch = (calls.Count + 1) / 2;
                else if (status == 413 || reply.ContainsKey("index"))
                    DropRefused(calls[status == 413 ? 0 : (int)reply.Number("index")], reply);
                else BackOff(status, reply);
            });
        }

        void Accept(List<Data> calls, List<Data> replies)
        {
            failures = 0;
            batch = LargestBatch;
            modelUnknown = false;
            reported.Clear();
            queue.RemoveAll(new HashSet<Data>(calls).Contains);
            if (calls.Exists(IsAdjustment)) step = null;
            for (int i = 0; i < calls.Count; i++)
            {
                var reply = replies[i];
                foreach (Data ignored in reply.Find("ignored") as IList ?? new Data[0])
                    PassedOver(calls[i], ignored);
                if (calls[i].Text("call") == "deal") Dealt = (double?)reply.Find("target");
                Settings = (Data)reply.Find("settings") ?? Settings;
                Challenge = (string)reply.Find("challenge") ?? Challenge;
                Decision = (Data)reply.Find("decision") ?? Decision;
            }
            replies.RemoveAll(each => !each.ContainsKey("settings") && !each.ContainsKey("challenge"));
            if (Decided != null) replies.ForEach(Decided);
        }

        /// <summary>The model could not take one entry of a call. Later calls need not carry it.</summary>
        void PassedOver(Data call, Data ignored)
        {
            string name = ignored.Text("name");
            if (ignored.Text("field") == "context"
                && Json.Write(context.Find(name)) == Json.Write(((Data)call["context"]).Find(name)))
                context.Remove(name);
            answers.Enqueue(() => ReportOnce(Detail(ignored) + " The rest of the call was kept."));
        }

        /// <summary>The service read its clock during the request, which shows how far out ours is.</summary>
        void DropErased(Data reply, long sent, long received)
        {
            erased = (long)reply.Number("erased");
            double now = reply.Number("now"), ahead = Math.Min(Math.Max(now, sent), received) - now;
            queue.RemoveAll(each => each.Number("made") < 1000 * (erased + ahead + 1));
            replaced = null;
        }

        void DropRefused(Data call, Data reply)
        {
            if (queue.Remove(call) && IsAdjustment(call) && replaced != null) Enqueue(replaced);
            Report(Detail(reply));
        }

        void BackOff(int status, Data reply)
        {
            double pause = Math.Min(FirstRetrySeconds * Math.Pow(2, failures++), LongestRetrySeconds);
            sendAt = clock.Elapsed.TotalSeconds + pause * (0.5 + jitter.NextDouble() / 2);
            if (reply.ContainsKey("detail")) modelUnknown = status == 404;
            // A wrong token or model is worth telling; the calls are kept until it is mended.
            if (status / 100 == 4 && status != 429) ReportOnce(Detail(reply));
        }

        static string Detail(Data reply) { return Convert.ToString(reply.Find("detail") ?? "Refused."); }

        void Report(string message)
        {
            if (Refused != null) Refused(message);
        }

        /// <summary>Not again until a request has succeeded, or the token is replaced.</summary>
        void ReportOnce(string message)
        {
            if (reported.Add(message)) Report(message);
        }

        string PlayerUrl(string route)
        {
            return modelUrl + "/players/" + Uri.EscapeDataString(Player) + "/" + route;
        }

        static string NewId()
        {
            var bytes = new byte[9];
            using (var random = RandomNumberGenerator.Create()) random.GetBytes(bytes);
            return Convert.ToBase64String(bytes);
        }

        static long UnixMs()
        {
            return (long)(DateTime.UtcNow - new DateTime(1970, 1, 1)).TotalMilliseconds;
        }

        /// <summary>One at a time. An answer that comes after it was given up on is passed over.</summary>
        void Request(string url, Data body, Action<int, Data, long> done)
        {
            var request = underWay = new object();
            giveUpAt = clock.Elapsed.TotalSeconds + TimeoutMs / 1000.0;
            Post(url, body, (status, reply, received) =>
            {
                if (underWay != request) return;
                underWay = null;
                done(status, reply, received);
            });
        }

        /// <summary>Calls back within Update, with the status, the reply and when it came.</summary>
        void Post(string url, Data body, Action<int, Data, long> done)
        {
            Transport(url, Token, Json.Write(body), (status, text) =>
            {
                long received = UnixMs();
                Data reply;
                try { reply = Json.Read(text ?? "") as Data; }
                catch (FormatException) { reply = null; } // A proxy answered, or nothing did.
                if (reply == null && status == 200) status = 0;
                answers.Enqueue(() => done(status, reply ?? new Data(), received));
            });
        }

        static void SendInBackground(string url, string token, string body, Action<int, string> done)
        {
            ThreadPool.QueueUserWorkItem(_ =>
            {
                int status = 0;
                string text = null;
                try
                {
                    using (var response = Respond(url, token, body))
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

        static HttpWebResponse Respond(string url, string token, string body)
        {
            var request = (HttpWebRequest)WebRequest.Create(url);
            request.Timeout = request.ReadWriteTimeout = TimeoutMs;
            request.AllowAutoRedirect = false;
            request.ServicePoint.Expect100Continue = false;
            request.ServicePoint.UseNagleAlgorithm = false;
            if (token != null) request.Headers["Authorization"] = "Bearer " + token;
            if (body != null)
            {
                request.Method = "POST";
                request.ContentType = "application/json";
                byte[] bytes = Encoding.UTF8.GetBytes(body);
                using (var stream = request.GetRequestStream()) stream.Write(bytes, 0, bytes.Length);
            }
            try { return (HttpWebResponse)request.GetResponse(); }
            catch (WebException error) when (error.Response != null)
            {
                return (HttpWebResponse)error.Response;
            }
        }
    }
}

// Apart, so that "using Flowband" brings in no name that an engine has too, such as Godot's Json.
namespace Flowband.ClientParts
{
    /// <summary>A save is a state for each player, whose "queue" is a list of calls.</summary>
    static class SaveFile
    {
        const int Largest = 900000; // On the web, Unity's PlayerPrefs hold 1 MB in all.
        static readonly string[] Shared = { "call", "settings", "context" }, Own = { "id", "made", "values" };

        public static List<Data> CallsOf(Data state)
        {
            return state?.Find("queue") as List<Data> ?? new List<Data>();
        }

        public static List<Data> Read(string text)
        {
            if (string.IsNullOrEmpty(text)) return new List<Data>();
            var save = (Data)Json.Read(text);
            if (save.ContainsKey("format"))
                return Items<Data>(save["players"]).ConvertAll(each => With(each, "queue", Unpack((Data)each["queue"])));
            // Format 1 was one state, and its calls had no times.
            var calls = Items<Data>(save.Find("queue")).Select((call, place) => With(call, "made", place));
            return new List<Data> { With(save, "queue", calls.ToList()) };
        }

        public static string Write(IEnumerable<Data> states, Action onCut)
        {
            var kept = states.Select(each => Data.Merged(each)).ToList();
            while (true)
            {
                var players = kept.ConvertAll(each => With(each, "queue", Pack(CallsOf(each))));
                string text = Json.Write(new Data { { "format", 2 }, { "players", players } });
                var longest = kept.OrderByDescending(each => CallsOf(each).Count).First();
                var calls = CallsOf(longest);
                if (text.Length <= Largest || calls.Count == 0) return text;
                longest["queue"] = calls.Skip((calls.Count + 9) / 10).ToList();
                onCut();
            }
        }

        /// <summary>What calls have in common stands once, as a form. A row is its form's number, and the rest.</summary>
        static Data Pack(List<Data> queue)
        {
            var numbers = new Dictionary<string, int>();
            var forms = new List<object>();
            var rows = new List<object>();
            double made = 0;
            foreach (var call in queue)
            {
                var shared = new Data();
                foreach (string name in Shared.Where(call.ContainsKey)) shared[name] = call[name];
                var values = call.Find("values") as Data;
                var fields = call.Keys.Except(Shared).Except(Own).ToList();
                var form = new object[] { shared, values == null ? null : values.Keys, fields };
                string text = Json.Write(form);
                if (!numbers.ContainsKey(text))
                {
                    numbers[text] = forms.Count;
                    forms.Add(form);
                }
                var row = new List<object> { numbers[text], call["id"], (long)(call.Number("made") - made) };
                if (values != null) row.AddRange(values.Values);
                row.AddRange(fields.Select(call.Find));
                rows.Add(row);
                made = call.Number("made");
            }
            return new Data { { "forms", forms }, { "rows", rows } };
        }

        static List<Data> Unpack(Data packed)
        {
            var forms = Items<IList>(packed["forms"]);
            double made = 0;
            return Items<List<object>>(packed["rows"]).ConvertAll(row =>
            {
                var cells = new Queue<object>(row);
                var form = forms[(int)(double)cells.Dequeue()];
                var call = With((Data)form[0], "id", cells.Dequeue());
                made += (double)cells.Dequeue();
                call["made"] = made;
                if (form[1] != null) call["values"] = Take(cells, form[1]);
                return Data.Merged(call, Take(cells, form[2]));
            });
        }

        static Data Take(Queue<object> cells, object names)
        {
            var taken = new Data();
            foreach (string name in Items<string>(names)) taken[name] = cells.Dequeue();
            return taken;
        }

        static Data With(Data data, string name, object value)
        {
            return Data.Merged(data, new Data { { name, value } });
        }

        static List<T> Items<T>(object list) { return ((IList)list ?? new T[0]).Cast<T>().ToList(); }
    }

    /// <summary>Unity's JsonUtility reads no dictionaries, and System.Text.Json is not there.</summary>
    static class Json
    {
        public static readonly CultureInfo Culture = CultureInfo.InvariantCulture;
        static readonly Regex Token = new Regex(@"""(?>[^""\\]+|\\.)*""|[{}\[\]]|[^\s,:{}\[\]""]+");

        public static string Write(object value)
        {
            if (value == null) return "null";
            if (value is bool) return (bool)value ? "true" : "false";
            if (value is DateTime) return Write(((DateTime)value).ToUniversalTime().ToString("o"));
            if (value is string || value is char || value is Enum)
                return Quoted(value.ToString());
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

        static string Quoted(string text)
        {
            var quoted = new StringBuilder("\"");
            // Through UTF-8, since half of an emoji is not valid in a request.
            foreach (char each in Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(text)))
            {
                if (each >= ' ' && each <= '~' && each != '"' && each != '\\') quoted.Append(each);
                else quoted.Append("\\u").Append(((int)each).ToString("x4"));
            }
            return quoted.Append('"').ToString();
        }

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
