#nullable enable
using System;
using Tickwire.Actions;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Replication
{
    public partial struct ObjectKind
    {
        /// <summary>The layer of a <see cref="Shot"/>.</summary>
        public const uint ShotLayer = TKW_LAYER_SHOTS;

        /// <summary>A kind that the server spawns, and that touches nothing.</summary>
        public ObjectKind(Fixed topSpeed) : this(topSpeed, Fixed.Zero) { }

        /// <summary>The same, as a sphere that touches everything.</summary>
        public ObjectKind(Fixed topSpeed, Fixed radius) => Raw = tkw_object_kind_new(topSpeed.Raw, radius.Raw);

        /// <summary>
        /// A shot that a client may fire from within 5 units of its avatar. For a hitscan weapon, use a high speed and
        /// a short lifetime.
        /// </summary>
        public static ObjectKind Shot(Fixed speed, Fixed radius, TimeSpan lifetime) =>
            new(tkw_object_kind_shot(speed.Raw, radius.Raw, Millis(lifetime)));
    }

    public sealed unsafe partial class ReplicationRules
    {
        private readonly ObjectKind[] _kinds;

        /// <summary>The defaults, which suit metres. An object names its kind by the index here.</summary>
        public ReplicationRules(uint gameId, Vec3 world, params ObjectKind[] kinds)
        {
            _kinds = NotNull(kinds, nameof(kinds)).AsSpan().ToArray();
            using var pins = new Pins();
            tkw_replication_rules raw;
            Check(tkw_replication_rules_defaults(&raw, (uint)sizeof(tkw_replication_rules), gameId, world.Raw,
                (tkw_object_kind*)pins.Add(_kinds), (uint)_kinds.Length));
            Raw = raw;
        }

        /// <summary>The kinds of object.</summary>
        public ReadOnlySpan<ObjectKind> Kinds => _kinds;

        /// <summary>The game's actions, whose game id and clients are not used. Default (null): none.</summary>
        public ActionRules? Actions { get; set; }

        /// <summary>The nearest place in the world.</summary>
        public Vec3 Clamp(Vec3 position) =>
            new(Clamp(position.X, World.X), Clamp(position.Y, World.Y), Clamp(position.Z, World.Z));

        internal tkw_replication_rules Pin(Pins pins)
        {
            var raw = Raw;
            raw.kinds = (tkw_object_kind*)pins.Add(_kinds);
            raw.actions = pins.AddOptional(Actions?.Pin(pins));
            return raw;
        }

        private static Fixed Clamp(Fixed part, Fixed edge) => Fixed.Max(Fixed.Min(part, edge), -edge);
    }

    public sealed unsafe partial class ReplicationClientConfig
    {
        /// <summary>The defaults.</summary>
        public ReplicationClientConfig()
        {
            fixed (tkw_replication_client_config* raw = &Raw)
            {
                Check(tkw_replication_client_config_defaults(raw, (uint)sizeof(tkw_replication_client_config)));
            }
        }

        /// <summary>The connection, its credentials, and actions.</summary>
        public ActionClientConfig Actions { get; set; } = new(stateBytes: 0);

        /// <summary>A copy that pins the key in an address, which is taken out.</summary>
        internal ReplicationClientConfig WithKeyOf(ref string address)
        {
            var copy = (ReplicationClientConfig)MemberwiseClone();
            copy.Actions = NotNull(Actions, nameof(Actions)).Copy();
            copy.Actions.ServerKey = ServerPublicKey.TakeFrom(ref address, Actions.ServerKey);
            return copy;
        }

        internal tkw_replication_client_config Checked(tkw_replication_rules* rules, Pins pins)
        {
            var raw = Raw;
            raw.actions = pins.AddOptional(Actions?.Pin(pins));
            tkw_text why = default;
            Check(tkw_replication_client_config_check(rules, &raw, &why), &why);
            return raw;
        }
    }

    public sealed unsafe partial class ReplicationServerConfig
    {
        /// <summary>The defaults.</summary>
        public ReplicationServerConfig()
        {
            fixed (tkw_replication_server_config* raw = &Raw)
            {
                Check(tkw_replication_server_config_defaults(raw, (uint)sizeof(tkw_replication_server_config)));
            }
        }

        /// <summary>Connections, admission and actions.</summary>
        public ActionServerConfig Actions { get; set; } = new();

        internal tkw_replication_server_config Checked(tkw_replication_rules* rules, Pins pins)
        {
            var raw = Raw;
            raw.actions = pins.AddOptional(Actions?.Pin(pins));
            tkw_text why = default;
            Check(tkw_replication_server_config_check(rules, &raw, &why), &why);
            return raw;
        }
    }
}
