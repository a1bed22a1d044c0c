#nullable enable
using System;
using System.Collections.Generic;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    public sealed unsafe partial class RoomConfig
    {
        internal const int Fractions = 10_000;

        /// <summary>The defaults for a game.</summary>
        public RoomConfig(uint gameId, int inputBytes, int stateBytes)
        {
            fixed (tkw_room_config* raw = &Raw)
            {
                Interop.Check(tkw_room_config_defaults(raw, (uint)sizeof(tkw_room_config), gameId, Count(inputBytes),
                    Count(stateBytes)));
            }
        }

        /// <summary>
        /// Frames per second, such as 59.7275, to the nearest ten-thousandth: <see cref="TickHz"/> and
        /// <see cref="TickFraction"/> together.
        /// </summary>
        public double TickRate
        {
            get => TickHz + (TickFraction / (double)Fractions);
            set
            {
                var rate = value > 0 ? (int)((Math.Min(value, byte.MaxValue) * Fractions) + 0.5) : 0;
                (TickHz, TickFraction) = (rate / Fractions, rate % Fractions);
            }
        }

        /// <summary>
        /// When the relay fills in for late inputs, the bits that keep their last value at first. Default (empty): all.
        /// </summary>
        public ReadOnlyMemory<byte> Held { get; set; }

        /// <summary>
        /// The input that the relay substitutes for a late one, apart from the <see cref="Held"/> bits.
        /// Default (empty): zeros.
        /// </summary>
        public ReadOnlyMemory<byte> Neutral { get; set; }

        /// <summary>Up to 64 game-defined bytes, such as the map, given to every player at the start.</summary>
        public ReadOnlyMemory<byte> Settings { get; set; }

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check()
        {
            using var pins = new Pins();
            Checked(pins);
        }

        internal RoomConfig Copy() => (RoomConfig)MemberwiseClone();

        internal tkw_room_config Checked(Pins pins)
        {
            var raw = Raw;
            raw.held = pins.Add(Held.Span, out raw.held_len);
            raw.neutral = pins.Add(Neutral.Span, out raw.neutral_len);
            raw.settings = pins.Add(Settings.Span, out raw.settings_len);
            tkw_text why = default;
            Interop.Check(tkw_room_config_check(&raw, &why), &why);
            return raw;
        }
    }

    public sealed unsafe partial class SessionConfig
    {
        /// <summary>The defaults for one player.</summary>
        public SessionConfig()
        {
            fixed (tkw_session_config* raw = &Raw)
            {
                Interop.Check(tkw_session_config_defaults(raw, (uint)sizeof(tkw_session_config)));
            }
        }

        /// <summary>Which room, on a relay that has many: up to 64 bytes of UTF-8. Default empty.</summary>
        public string RoomName { get; set; } = "";

        /// <summary>
        /// Up to 2048 bytes for the server's own code to check before it admits this client. Only encryption hides
        /// them.
        /// </summary>
        public ReadOnlyMemory<byte> Ticket { get; set; }

        /// <summary>
        /// The bits of an input that are buttons, so that a tap between two ticks is kept even while a stick moves. The
        /// other bits are always the latest. Default (empty): any input that is set and replaced between two ticks is
        /// still sent once.
        /// </summary>
        public ReadOnlyMemory<byte> Buttons { get; set; }

        /// <summary>
        /// The relay's public key, to refuse any other. Default (null): the connect token's, or else any key, which
        /// stops eavesdroppers but not impostors.
        /// </summary>
        public ServerPublicKey? RelayKey { get; set; }

        /// <summary>A connect token from the game's backend, if the relay asks for one. Default empty.</summary>
        public string Token { get; set; } = "";

        /// <summary>
        /// Whether it follows its room through a cluster, which takes an <see cref="IClusterTransport"/>. That needs
        /// encryption and a <see cref="PacketBytes"/> of 544 or more, and is off without them. Default yes.
        /// </summary>
        public bool FollowsCluster { get; set; } = true;

        /// <summary>The room's key, or null if it has none.</summary>
        public SecretKey? Key { get; set; }

        /// <summary>
        /// What <see cref="Session.GetResumeToken"/> gave in an earlier session, whose seats this one takes over.
        /// </summary>
        public ReadOnlyMemory<byte> ResumeToken { get; set; }

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check(RoomConfig room)
        {
            using var pins = new Pins();
            var rawRoom = NotNull(room, nameof(room)).Checked(pins);
            Checked(&rawRoom, pins);
        }

        internal SessionConfig Copy() => (SessionConfig)MemberwiseClone();

        internal tkw_session_config Checked(tkw_room_config* room, Pins pins)
        {
            var raw = Raw;
            raw.room_name = pins.Add(RoomName, out raw.room_name_len);
            raw.ticket = pins.Add(Ticket.Span, out raw.ticket_len);
            raw.buttons = pins.Add(Buttons.Span, out raw.buttons_len);
            raw.token = pins.Add(Token, out raw.token_len);
            raw.key = pins.AddOptional(Key?.Raw);
            raw.relay_key = pins.AddOptional(RelayKey?.Raw);
            raw.resume = pins.AddResumeToken(ResumeToken.Span);
            uint canFollow;
            Interop.Check(tkw_session_config_can_follow_cluster(room, &raw, &canFollow));
            raw.follows_cluster = FollowsCluster ? canFollow : 0;
            tkw_text why = default;
            Interop.Check(tkw_session_config_check(room, &raw, &why), &why);
            return raw;
        }
    }

    public sealed unsafe partial class RelayConfig
    {
        /// <summary>The defaults.</summary>
        public RelayConfig()
        {
            fixed (tkw_relay_config* raw = &Raw)
            {
                Interop.Check(tkw_relay_config_defaults(raw, (uint)sizeof(tkw_relay_config)));
            }
        }

        /// <summary>Unless null, a new client must prove that it has this key.</summary>
        public SecretKey? Key { get; set; }

        /// <summary>The key whose public half clients can pin. Default (null): a new one.</summary>
        public ServerPrivateKey? PrivateKey { get; set; }

        /// <summary>
        /// If set, a new client needs a connect token signed with one of these keys, and no <see cref="Key"/>. A second
        /// key is for key rotation. Default none.
        /// </summary>
        public IReadOnlyList<TokenKey> TokenKeys { get; set; } = Array.Empty<TokenKey>();

        /// <summary>The room that a connect token must name. Default empty.</summary>
        public string Name { get; set; } = "";

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check(RoomConfig room)
        {
            using var pins = new Pins();
            var rawRoom = NotNull(room, nameof(room)).Checked(pins);
            Checked(&rawRoom, pins);
        }

        internal tkw_relay_config Checked(tkw_room_config* room, Pins pins)
        {
            var raw = Raw;
            raw.key = pins.AddOptional(Key?.Raw);
            raw.private_key = pins.AddOptional(PrivateKey?.Raw);
            raw.token_keys = pins.Add(TokenKeys, out raw.token_key_count);
            raw.name = pins.Add(Name, out raw.name_len);
            tkw_text why = default;
            Interop.Check(tkw_relay_config_check(room, &raw, &why), &why);
            return raw;
        }
    }
}
