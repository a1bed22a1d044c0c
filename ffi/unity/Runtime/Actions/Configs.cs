#nullable enable
using System;
using System.Collections.Generic;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Actions
{
    public partial struct ActionKind
    {
        /// <summary>A kind of rank 0 that everyone receives.</summary>
        public ActionKind(ActionPolicy policy, TimeSpan duration) =>
            Raw = new tkw_action_kind { policy = (uint)policy, duration_ms = Millis(duration) };
    }

    public sealed unsafe partial class ActionRules
    {
        private readonly ActionKind[] _kinds;

        /// <summary>The defaults for up to 256 kinds. An action names its kind by the index here.</summary>
        public ActionRules(uint gameId, params ActionKind[] kinds)
        {
            _kinds = NotNull(kinds, nameof(kinds)).AsSpan().ToArray();
            using var pins = new Pins();
            tkw_action_rules raw;
            Check(tkw_action_rules_defaults(&raw, (uint)sizeof(tkw_action_rules), gameId,
                (tkw_action_kind*)pins.Add(_kinds), (uint)_kinds.Length));
            Raw = raw;
        }

        /// <summary>The kinds of action.</summary>
        public ReadOnlySpan<ActionKind> Kinds => _kinds;

        /// <summary>Whether a kind is a combined one that ranks within the important share.</summary>
        public bool IsImportant(int kind)
        {
            using var pins = new Pins();
            var raw = Pin(pins);
            uint isImportant;
            Check(tkw_action_rules_is_important(&raw, Count(kind), &isImportant));
            return isImportant != 0;
        }

        internal tkw_action_rules Pin(Pins pins)
        {
            var raw = Raw;
            raw.kinds = (tkw_action_kind*)pins.Add(_kinds);
            return raw;
        }
    }

    public sealed unsafe partial class ActionClientConfig
    {
        /// <summary>The defaults for a game whose predicted state takes <paramref name="stateBytes"/>.</summary>
        public ActionClientConfig(int stateBytes)
        {
            fixed (tkw_action_client_config* raw = &Raw)
            {
                Interop.Check(tkw_action_client_config_defaults(raw, (uint)sizeof(tkw_action_client_config),
                    Count(stateBytes)));
            }
        }

        /// <summary>
        /// The server's public key, to pin it. Default (null): the connect token's, or else any key, which stops
        /// eavesdroppers but not impostors.
        /// </summary>
        public ServerPublicKey? ServerKey { get; set; }

        /// <summary>A connect token from the game's backend, if the server asks for one. Default empty.</summary>
        public string Token { get; set; } = "";

        /// <summary>The server's <see cref="ActionServerConfig.Key"/>, or null if it has none.</summary>
        public SecretKey? Key { get; set; }

        /// <summary>Up to 2048 bytes for the server's game to admit or refuse this client by.</summary>
        public ReadOnlyMemory<byte> Ticket { get; set; }

        /// <summary>
        /// What <see cref="ActionClient.GetResumeToken"/> gave in an earlier client, whose place this one takes.
        /// </summary>
        public ReadOnlyMemory<byte> ResumeToken { get; set; }

        /// <summary>Throws if a setting is outside its limits, as a constructor would.</summary>
        /// <exception cref="TickwireException">Its message names the setting.</exception>
        public void Check(ActionRules rules)
        {
            using var pins = new Pins();
            var rawRules = NotNull(rules, nameof(rules)).Pin(pins);
            Checked(&rawRules, pins);
        }

        internal ActionClientConfig Copy() => (ActionClientConfig)MemberwiseClone();

        internal tkw_action_client_config Checked(tkw_action_rules* rules, Pins pins)
        {
            var raw = Pin(pins);
            tkw_text why = default;
            Interop.Check(tkw_action_client_config_check(rules, &raw, &why), &why);
            return raw;
        }

        internal tkw_action_client_config Pin(Pins pins)
        {
            var raw = Raw;
            raw.token = pins.Add(Token, out raw.token_len);
            raw.ticket = pins.Add(Ticket.Span, out raw.ticket_len);
            raw.key = pins.AddOptional(Key?.Raw);
            raw.server_key = pins.AddOptional(ServerKey?.Raw);
            raw.resume = pins.AddResumeToken(ResumeToken.Span);
            return raw;
        }
    }

    public sealed unsafe partial class ActionServerConfig
    {
        /// <summary>The defaults.</summary>
        public ActionServerConfig()
        {
            fixed (tkw_action_server_config* raw = &Raw)
            {
                Interop.Check(tkw_action_server_config_defaults(raw, (uint)sizeof(tkw_action_server_config)));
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
        public void Check(ActionRules rules)
        {
            using var pins = new Pins();
            var rawRules = NotNull(rules, nameof(rules)).Pin(pins);
            Checked(&rawRules, pins);
        }

        internal tkw_action_server_config Checked(tkw_action_rules* rules, Pins pins)
        {
            var raw = Pin(pins);
            tkw_text why = default;
            Interop.Check(tkw_action_server_config_check(rules, &raw, &why), &why);
            return raw;
        }

        internal tkw_action_server_config Pin(Pins pins)
        {
            var raw = Raw;
            raw.key = pins.AddOptional(Key?.Raw);
            raw.private_key = pins.AddOptional(PrivateKey?.Raw);
            raw.token_keys = pins.Add(TokenKeys, out raw.token_key_count);
            raw.name = pins.Add(Name, out raw.name_len);
            return raw;
        }
    }
}
