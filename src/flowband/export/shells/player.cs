{% extends "base.cs" %}
{% block usage %}
//
//   var player = new Flowband.{{ name }}.Player(saved);   // with no save, a new player
//   string challenge = player.Next(0.7);
//   player.Observe(challenge, outcome);
//   saved = player.Save();
{% endblock %}
{% block api %}
    /// <summary>The expected outcome, its 90% interval, and the standard deviation of one play.</summary>
    public struct Forecast
    {
        public double Mean, Low, High, Spread;
    }

    /// <summary>Forecasts and chooses for one player. It is not for two threads at once.</summary>
    public sealed class Player
    {
        /// <summary>The ids of the challenges that the model knows.</summary>
        public static readonly IList<string> Challenges = Array.AsReadOnly(new string[]
        {
  {{ challenges | map("text") | listed }}
        });

        readonly Machine machine;

        /// <summary>A new player, or the one whose <c>Save</c> gave <c>saved</c>.</summary>
        public Player(string saved = null) { machine = new Machine(saved); }

        /// <summary>What was wrong with the last call, or null.</summary>
        public string Problem { get { return machine.Problem; } }

        public long Observations { get { return (long)machine.status({{ places.observations }}); } }

        /// <summary>How a challenge would go if played next. Several skills are parted by "|".</summary>
        public Forecast Forecast(
            string challenge, string skill = null, IDictionary<string, double> features = null, double? at = null)
        {
            Begin(skill, features);
            machine.forecast(machine.Key(challenge), Machine.Given(at));
            return new Forecast
            {
                Mean = machine.answer(0), Low = machine.answer(1), High = machine.answer(2), Spread = machine.answer(3),
            };
        }

        /// <summary>Learns from a result. False for a repeated id, or after a problem.</summary>
        public bool Observe(
            string challenge, double outcome, string skill = null, IDictionary<string, double> features = null,
            double? attempts = null, double? duration = null, double? at = null, string id = null)
        {
            Begin(skill, features);
            return machine.observe(
                machine.Key(challenge), outcome, Machine.Given(attempts), Machine.Given(duration), Machine.Given(at),
                machine.Key(id));
        }

        /// <summary>The challenge whose forecast is nearest the target.</summary>
        public string Next(
            double target, IEnumerable<string> among = null, double variety = 0, long seed = 0, double? at = null)
        {
            machine.begin();
            bool empty = among != null;
            foreach (string challenge in among ?? new string[0])
            {
                machine.offer(machine.Key(challenge));
                empty = false;
            }
            if (empty) machine.reject({{ bad_value }});
            return Challenges[machine.choose(target, variety, seed, Machine.Given(at))];
        }

        /// <summary>Text for the game's own save file.</summary>
        public string Save() { return machine.Save(); }

        void Begin(string skill, IDictionary<string, double> features)
        {
            machine.begin();
            if (skill != null) machine.name_skills(machine.Load(skill));
            if (features != null) foreach (var pair in features) machine.set_feature(machine.Key(pair.Key), pair.Value);
        }
    }
{% endblock %}
