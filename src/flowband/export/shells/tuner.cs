{% extends "base.cs" %}
{% block usage %}
//
//   var tuner = new Flowband.{{ name }}.Tuner(saved);   // with no save, a new player
//   tuner.Observe("factor", value);
//   var settings = tuner.Adjust();
//   saved = tuner.Save();
{% endblock %}
{% block name_lists %}Names, Choices{% endblock %}
{% block names %}Names = Spelled(tables.names); Choices = Spelled(tables.choices);{% endblock %}
{% block types %}
    public enum Mode { On, Frozen, Off }

    public enum Difficulty { Easy, Normal, Hard }

    /// <summary>What <c>Adjust</c> last did, and why.</summary>
    public struct Decision
    {
        public string Reason, Status, Factor;
        public double? Target, Before, Expected;
        public bool Reachable;
        public override string ToString() { return Reason; }
    }

    /// <summary>Values by name: an int, a double or a choice's string for each knob.</summary>
    public class Values : Dictionary<string, object>
    {
        internal Link Source;

        public int Int(string name) { return (int)Math.Max(int.MinValue, Math.Min(int.MaxValue, Number(name))); }

        public float Float(string name) { return (float)Number(name); }

        /// <summary>0 for a name that holds no number.</summary>
        public double Number(string name)
        {
            double number = Link.Number(Find(name));
            return number < Link.None ? number : 0;
        }

        /// <summary>Null for a name that holds no choice.</summary>
        public string Choice(string name) { return Find(name) as string; }

        object Find(string name)
        {
            object value = null;
            if ((name == null || !TryGetValue(name, out value)) && Source != null)
            {
                Source.Begin();
                Source.End(Source.Refuse({{ unknown_name }}));
            }
            return value;
        }
    }
{% endblock %}
{% block api %}
        /// <summary>For each knob that has choices, those choices.</summary>
        public static class Choices
        {
{% for knob in members.Knobs if knob.choices %}
            public enum {{ knob.pascal }} { {{ knob.choices | map(attribute="pascal") | join(", ") }} }
            internal static readonly string[] {{ knob.pascal }}_Texts = { {{ knob.choices | map(attribute="name") | map("text") | join(", ") }} };
{% endfor %}
        }
{% for group, listed in members.items() %}

        /// <summary>This model's {{ group | lower }}, as members that the compiler checks.</summary>
        public sealed class {{ group }} : Values
        {
{% for each in listed %}
{% set key = each.name | text %}
{% if group == "Knobs" and each.choices %}
            public Choices.{{ each.pascal }} {{ each.pascal }}
            {
                get { return (Choices.{{ each.pascal }})Array.IndexOf(Choices.{{ each.pascal }}_Texts, Choice({{ key }})); }
                set { this[{{ key }}] = Choices.{{ each.pascal }}_Texts[(int)value]; }
            }
{% else %}
{% set type, read = {"int": ("int", "Int"), "float": ("double", "Number"), "choice": ("string", "Choice")}[each.type] %}
            public {{ type }} {{ each.pascal }} { get { return {{ read }}({{ key }}); } set { this[{{ key }}] = value; } }
{% endif %}
{% endfor %}
        }
{% endfor %}

        static readonly string[] Modes = { {{ modes | map("text") | join(", ") }} };
        static readonly string[] Difficulties = { {{ difficulties | map("text") | join(", ") }} };
        static readonly string[] Statuses = { {{ statuses | map("text") | join(", ") }} };

        /// <summary>The settings in force.</summary>
        public Knobs Settings { get { return Named(new Knobs { Source = link }, link.M.knob_state.values); } }

        /// <summary>Changes that wait for their knobs' events.</summary>
        public Values Pending { get { return Named(new Values(), link.M.knob_state.waiting); } }

        /// <summary>Frozen keeps the settings, and Off returns to the initial ones. Learning goes on.</summary>
        public Mode Mode
        {
            get { return (Mode)link.M.knob_state.mode; }
            set { K.k_switch_to(link.Begin(), Word(Modes, (int)value)); Obeyed(); }
        }

        /// <summary>Added to the target, in its own units. It replaces any <c>Difficulty</c>.</summary>
        public double Offset
        {
            get { return link.M.knob_state.offset; }
            set { K.k_shift(link.Begin(), value, Link.None); Obeyed(); }
        }

        /// <summary>An offset by name. It replaces any <c>Offset</c>.</summary>
        public Difficulty Difficulty
        {
            get { return (Difficulty)K.k_difficulty(link.M); }
            set { K.k_shift(link.Begin(), Link.None, Word(Difficulties, (int)value)); Obeyed(); }
        }

        /// <summary>Learns from one factor. False for a repeated id, or after a problem.</summary>
        public bool Observe(string factor, double value, double? at = null, double? duration = null, string id = null)
        {
            return Observe(new Values { { factor ?? "", value } }, at, duration, id);
        }

        /// <summary>Learns from any factors, with any knobs or context that differed from those in force.</summary>
        public bool Observe(IDictionary<string, object> values, double? at = null, double? duration = null, string id = null)
        {
            return link.End(K.k_learn(Begin(values, {{ measures + settings + context }}), Link.Given(at), Link.Given(duration), link.Write(id)));
        }

        /// <summary>Chooses the next settings. All but <c>at</c> hold until they are given again.</summary>
        public Knobs Adjust(
            IDictionary<string, object> context = null, double? progress = null, double? at = null, double? variety = null, long? seed = null)
        {
            K.k_adjust(Begin(context, {{ context }}), Link.Given(progress), Link.Given(at), Link.Given(variety), Link.Given(seed));
            return link.End(Settings);
        }

        public Decision Explain()
        {
            var m = link.M;
            return new Decision
            {
                Status = Statuses[K.k_explain(m)], Reason = Link.Spell(m.page.text, 0, m.page.length),
                Factor = link.Model.Names[m.model.watches.nodes[0]], Reachable = m.verdict.nearest == Link.None,
                Target = Fact(0), Before = Fact(1), Expected = Fact(2),
            };
        }

        /// <summary>A factor's expected value, at other settings or context if given. NaN after a problem.</summary>
        public double Predict(string factor, IDictionary<string, object> values = null)
        {
            double expected = K.k_expected(Begin(values, {{ settings + context }}), link.Key(factor));
            return link.End(expected == Link.None ? double.NaN : expected);
        }

        /// <summary>Puts in force the changes that waited for this event.</summary>
        public Knobs Event(string name)
        {
            K.k_event(link.Begin(), link.Write(name));
            return link.End(Settings);
        }

        /// <summary>Holds a knob at a value. Null lifts the pin.</summary>
        public bool Pin(string knob, object value)
        {
            int place = K.k_place(link.Begin(), link.Key(knob), {{ settings }});
            K.k_pin(link.M, place, Setting(place, value));
            return Obeyed();
        }

        /// <summary>Narrows a knob for this player. Two nulls lift the bounds.</summary>
        public bool Bound(string knob, object low, object high)
        {
            int place = K.k_place(link.Begin(), link.Key(knob), {{ settings }});
            K.k_bound(link.M, place, Setting(place, low), Setting(place, high));
            return Obeyed();
        }

        public bool SetTraits(IDictionary<string, object> traits)
        {
            Begin(traits, {{ traits }});
            return Obeyed();
        }

        bool Obeyed()
        {
            K.k_obey(link.M);
            return link.End(link.M.call.problem == 0);
        }

        double? Fact(int fact) { return K.k_fact(link.M, fact) == Link.None ? (double?)null : K.k_fact(link.M, fact); }

        double Word(string[] words, int place) { return link.Key(place >= 0 && place < words.Length ? words[place] : null); }

        double Setting(int knob, object value) { return K.k_setting(link.M, knob, Link.Number(value), link.Write(value)); }

        K.{{ machine }} Begin(IDictionary<string, object> values, int roles)
        {
            var m = link.Begin();
            if (values != null)
                foreach (var pair in values) K.k_give(m, K.k_place(m, link.Key(pair.Key), roles), Link.Number(pair.Value), link.Write(pair.Value));
            return m;
        }

        T Named<T>(T named, double[] values) where T : Values
        {
            for (int knob = 0; knob < values.Length; knob++)
            {
                double value = values[knob];
                int choice = K.k_choice(link.M, knob, value);
                bool whole = link.M.model.graph.types[knob] == {{ whole }} && Math.Abs(value) <= int.MaxValue;
                if (value != Link.None) named[link.Model.Names[knob]] = choice >= 0 ? link.Model.Choices[choice] : whole ? (int)value : (object)value;
            }
            return named;
        }
{% endblock %}
