{% extends "base.cs" %}
{% block usage %}
//
//   var tuner = new Flowband.{{ name }}.Tuner(saved);   // with no save, a new player
//   tuner.Observe("factor", value);
//   var settings = tuner.Adjust();
//   saved = tuner.Save();
{% endblock %}
{% block api %}
    public enum Mode { On, Frozen, Off }

    public enum Difficulty { Easy, Normal, Hard }

    /// <summary>Values by name: an int, a double or a choice's string for each knob.</summary>
    public sealed class Values : Dictionary<string, object>
    {
        public int Int(string name) { return (int)Math.Max(int.MinValue, Math.Min(int.MaxValue, Number(name))); }

        public float Float(string name) { return (float)Number(name); }

        /// <summary>0 for a name that holds no number.</summary>
        public double Number(string name)
        {
            double number = Machine.Number(Find(name));
            return number < Machine.None ? number : 0;
        }

        /// <summary>Null for a name that holds no choice.</summary>
        public string Choice(string name) { return Find(name) as string; }

        object Find(string name)
        {
            object value;
            return name != null && TryGetValue(name, out value) ? value : null;
        }
    }

    /// <summary>Keeps one player on target. It is not for two threads at once.</summary>
    public sealed class Tuner
    {
        static readonly string[] Knobs = { {{ knobs | map("text") | join(", ") }} };
        static readonly bool[] Whole = { {% for knob in knobs.values() %}{{ (knob.type == "int") | lower }}, {% endfor %}};
        static readonly string[][] Choices =
        {
{% for knob in knobs.values() %}
            new string[] { {{ knob.choices | map("text") | join(", ") }} },
{% endfor %}
        };
        static readonly string[] Modes = { {{ modes | map("text") | join(", ") }} };
        static readonly string[] Difficulties = { "easy", "normal", "hard" };
        readonly Machine machine;

        /// <summary>A new player, or the one whose <c>Save</c> gave <c>saved</c>.</summary>
        public Tuner(string saved = null) { machine = new Machine(saved); }

        /// <summary>What was wrong with the last call, or null.</summary>
        public string Problem { get { return machine.Problem; } }

        /// <summary>The settings in force.</summary>
        public Values Settings { get { return Named(false); } }

        /// <summary>Changes that wait for their knobs' events.</summary>
        public Values Pending { get { return Named(true); } }

        public long Observations { get { return (long)machine.status({{ places.observations }}); } }

        /// <summary>Frozen keeps the settings, and Off returns to the initial ones. Learning goes on.</summary>
        public Mode Mode
        {
            get { return (Mode)(int)machine.status({{ places.mode }}); }
            set { machine.begin(); Obeyed(machine.set_mode(Word(Modes, (int)value))); }
        }

        /// <summary>Added to the target, in its own units. It replaces any <c>Difficulty</c>.</summary>
        public double Offset
        {
            get { return machine.status({{ places.offset }}); }
            set { machine.begin(); machine.set_offset(value, Machine.None); }
        }

        /// <summary>An offset by name. It replaces any <c>Offset</c>.</summary>
        public Difficulty Difficulty
        {
            get { return (Difficulty)(Math.Sign(machine.status({{ places.named_offset }})) + 1); }
            set { machine.begin(); machine.set_offset(Machine.None, Word(Difficulties, (int)value)); }
        }

        /// <summary>Learns from one factor. False for a repeated id, or after a problem.</summary>
        public bool Observe(string factor, double value, double? at = null, double? duration = null, string id = null)
        {
            machine.begin();
            Stage(factor, value);
            return machine.observe(Machine.Given(at), Machine.Given(duration), machine.Key(id));
        }

        /// <summary>Learns from any factors, with any knobs or context that differed from those in force.</summary>
        public bool Observe(IDictionary<string, object> values, double? at = null, double? duration = null, string id = null)
        {
            Begin(values);
            return machine.observe(Machine.Given(at), Machine.Given(duration), machine.Key(id));
        }

        /// <summary>Chooses the next settings. Context and progress hold until they are given again.</summary>
        public Values Adjust(IDictionary<string, object> context = null, double? progress = null, double? at = null)
        {
            Begin(context);
            machine.adjust(Machine.Given(progress), Machine.Given(at));
            return Settings;
        }

        /// <summary>A factor's expected value, at other settings or context if given. NaN after a problem.</summary>
        public double Predict(string factor, IDictionary<string, object> values = null)
        {
            Begin(values);
            double expected = machine.predict(machine.Key(factor));
            return expected == Machine.None ? double.NaN : expected;
        }

        /// <summary>Puts in force the changes that waited for this event.</summary>
        public Values Event(string name)
        {
            machine.begin();
            machine.fire(machine.Key(name));
            return Settings;
        }

        /// <summary>Holds a knob at a value. Null lifts the pin.</summary>
        public bool Pin(string knob, object value)
        {
            machine.begin();
            return Obeyed(machine.set_pin(machine.Key(knob), Machine.Number(value), machine.Key(value)));
        }

        /// <summary>Narrows a knob for this player. Two nulls lift the bounds.</summary>
        public bool Bound(string knob, object low, object high)
        {
            machine.begin();
            return Obeyed(machine.set_bounds(
                machine.Key(knob), Machine.Number(low), machine.Key(low), Machine.Number(high), machine.Key(high)));
        }

        public bool SetTraits(IDictionary<string, object> traits)
        {
            Begin(traits);
            return machine.hold();
        }

        /// <summary>Text for the game's own save file.</summary>
        public string Save() { return machine.Save(); }

        bool Obeyed(bool changed)
        {
            machine.obey_controls();
            return changed;
        }

        double Word(string[] words, int place)
        {
            return machine.Key(place >= 0 && place < words.Length ? words[place] : null);
        }

        void Begin(IDictionary<string, object> values)
        {
            machine.begin();
            if (values != null) foreach (var pair in values) Stage(pair.Key, pair.Value);
        }

        void Stage(string name, object value)
        {
            machine.stage(machine.Key(name), Machine.Number(value), machine.Key(value));
        }

        Values Named(bool waiting)
        {
            var named = new Values();
            for (int knob = 0; knob < Knobs.Length; knob++)
            {
                double value = waiting ? machine.pending(knob) : machine.setting(knob);
                if (value == Machine.None) continue;
                if (Choices[knob].Length > 0) named[Knobs[knob]] = Choices[knob][(int)value];
                else if (Whole[knob] && Math.Abs(value) <= int.MaxValue) named[Knobs[knob]] = (int)value;
                else named[Knobs[knob]] = value;
            }
            return named;
        }
    }
{% endblock %}
