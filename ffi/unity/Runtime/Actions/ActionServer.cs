#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Actions
{
    /// <summary>
    /// Validates and forwards the actions of many clients, and keeps their clocks, lists and status tables. On each
    /// pass of your loop: <see cref="HandlePacket"/> for every packet; then drain <see cref="TryPollEvent"/>, answering
    /// each request, and <see cref="TryPollTransmit"/>.
    /// </summary>
    public sealed unsafe partial class ActionServer : NativeObject
    {
        /// <summary>In place of a client's number: the server, as an actor, a sender or a destination.</summary>
        public const uint Id = TKW_ACTION_SERVER;

        private readonly byte[] _packet = new byte[Packets.MaxBytes];
        private readonly byte[] _received = new byte[Packets.MaxBytes];

        /// <summary>A server with no clients.</summary>
        public ActionServer(ActionRules rules) : this(rules, new ActionServerConfig()) { }

        /// <summary>The same, with settings.</summary>
        public ActionServer(ActionRules rules, ActionServerConfig config) : this(rules, config, Entropy()) { }

        /// <summary>The same, with 32 bytes in place of the system's randomness, so that a test repeats.</summary>
        public ActionServer(ActionRules rules, ActionServerConfig config, ReadOnlySpan<byte> entropy)
        {
            using var pins = new Pins();
            var rawRules = NotNull(rules, nameof(rules)).Pin(pins);
            var raw = NotNull(config, nameof(config)).Checked(&rawRules, pins);
            var seed = Exactly<tkw_entropy>(entropy, nameof(entropy));
            uint bytes;
            Check(tkw_action_server_bytes(&rawRules, &raw, &bytes));
            tkw_action_server* handle;
            Adopt(tkw_action_server_init(Allocate(bytes), bytes, &rawRules, &raw, &seed, &handle), handle);
        }

        internal ActionServer(NativeObject owner, tkw_action_server* handle) : base(owner, handle) { }

        /// <summary>When to poll again, if no packet comes first. It may be in the past.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_action_server_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        /// <summary>The counters, for all clients together.</summary>
        public Traffic Traffic
        {
            get
            {
                var raw = Sized<tkw_traffic>();
                Check(tkw_action_server_traffic(Handle, &raw));
                return new Traffic(raw);
            }
        }

        private tkw_action_server* Handle => (tkw_action_server*)Pointer;

        /// <summary>
        /// Handles a packet from any address. Admits any client that has the same rules and the key or a connect token.
        /// A datagram's bytes are good until the next packet.
        /// </summary>
        public Receipt HandlePacket(Instant now, PeerAddress from, ReadOnlySpan<byte> packet)
        {
            var (raw, address) = (Sized<tkw_receipt>(), from.Raw);
            var length = Packets.Copy(packet, _received);
            fixed (byte* start = _received)
            {
                Check(tkw_action_server_handle_packet(Handle, now.Raw, &address, start, length, &raw));
                return new Receipt(raw);
            }
        }

        /// <summary>The next event for the game to handle.</summary>
        public bool TryPollEvent(Instant now, out ActionEvent news)
        {
            var raw = Sized<tkw_action_event>();
            var found = Found(tkw_action_server_poll_event(Handle, now.Raw, &raw));
            news = new ActionEvent(raw);
            return found;
        }

        /// <summary>The next packet, and where it goes.</summary>
        public bool TryPollTransmit(Instant now, out ReadOnlySpan<byte> packet, out PeerAddress to) =>
            TryPollTransmit(now, Packets.MaxBytes, out packet, out to);

        /// <summary>The same for links that carry smaller packets: 32 to 1200 bytes.</summary>
        public bool TryPollTransmit(Instant now, int packetBytes, out ReadOnlySpan<byte> packet, out PeerAddress to)
        {
            uint length = 0;
            tkw_address address = default;
            fixed (byte* start = _packet.AsSpan(0, packetBytes))
            {
                var found = Found(tkw_action_server_poll_transmit(Handle, now.Raw, start, (uint)packetBytes,
                    &length, &address));
                packet = Bytes(start, length);
                to = new PeerAddress(address);
                return found;
            }
        }

        /// <summary>Like <see cref="ActionClient.WriteDatagram"/>, for a client. It gives the address too.</summary>
        public Span<byte> WriteDatagram(uint client, ReadOnlySpan<byte> bytes, Span<byte> destination,
            out PeerAddress to)
        {
            tkw_address address;
            uint length;
            fixed (byte* start = bytes, buffer = destination)
            {
                Check(tkw_action_server_write_datagram(Handle, client, start, (uint)bytes.Length, buffer,
                    (uint)destination.Length, &length, &address));
            }
            to = new PeerAddress(address);
            return destination[..(int)length];
        }

        /// <summary>Accepts a client's open request, and returns when the action starts.</summary>
        public Instant Accept(Instant now, uint client)
        {
            ulong start;
            Check(tkw_action_server_accept(Handle, now.Raw, client, &start));
            return new Instant(start);
        }

        /// <summary>
        /// Accepts it with another payload, which the actor gets too. If the actor had predicted the action, it rolls
        /// back and re-runs it.
        /// </summary>
        public Instant Amend(Instant now, uint client, ReadOnlySpan<byte> payload)
        {
            ulong start;
            fixed (byte* bytes = payload)
            {
                Check(tkw_action_server_amend(Handle, now.Raw, client, bytes, (uint)payload.Length, &start));
            }
            return new Instant(start);
        }

        /// <summary>Refuses it, with a code of the game's own. No other client is told.</summary>
        public void Refuse(Instant now, uint client, byte code) =>
            Check(tkw_action_server_refuse(Handle, now.Raw, client, code));

        /// <summary>Performs one of the server's own actions, which everyone receives, and returns its id.</summary>
        public uint Act(Instant now, int kind, ReadOnlySpan<byte> payload) => Act(now, kind, payload, default, 0);

        /// <summary>The same for an audience, which unless it is everyone names <paramref name="client"/>.</summary>
        public uint Act(Instant now, int kind, ReadOnlySpan<byte> payload, Audience audience, uint client)
        {
            uint id;
            fixed (byte* start = payload)
            {
                Check(tkw_action_server_act(Handle, now.Raw, Count(kind), start, (uint)payload.Length, (uint)audience,
                    client, &id));
            }
            return id;
        }

        /// <summary>The clients that have joined and not left, from index 0 until it gives null.</summary>
        public uint? GetClientAt(int index)
        {
            uint client;
            return Found(tkw_action_server_client_at(Handle, Count(index), &client)) ? client : default(uint?);
        }

        /// <summary>Where a client is now.</summary>
        public PeerAddress GetAddress(uint client)
        {
            tkw_address address;
            Check(tkw_action_server_address(Handle, client, &address));
            return new PeerAddress(address);
        }

        /// <summary>The measurements of a client's clock, and its ping.</summary>
        public ClockStats GetClock(uint client)
        {
            var raw = Sized<tkw_clock_stats>();
            Check(tkw_action_server_clock(Handle, client, &raw));
            return new ClockStats(raw);
        }

        /// <summary>What a client's clock reads when the server's reads <paramref name="now"/>.</summary>
        public Instant GetClientTime(uint client, Instant now)
        {
            ulong time;
            Check(tkw_action_server_client_time(Handle, client, now.Raw, &time));
            return new Instant(time);
        }

        /// <summary>
        /// Sets a client's entry in every status table. For mutual kinds it should hold the client's address.
        /// </summary>
        public void SetStatus(uint client, ReadOnlySpan<byte> status)
        {
            fixed (byte* start = status)
            {
                Check(tkw_action_server_set_status(Handle, client, start, (uint)status.Length));
            }
        }

        /// <summary>
        /// Puts <paramref name="member"/> on a list of <paramref name="owner"/>, or takes it off, and so chooses who
        /// receives its actions.
        /// </summary>
        public void SetListed(uint owner, ClientList list, uint member, bool isListed) =>
            Check(tkw_action_server_set_listed(Handle, owner, (uint)list, member, Bool(isListed)));

        /// <summary>
        /// Whether <paramref name="member"/> is on a list of <paramref name="owner"/>, which also tells who should get
        /// its PDUs.
        /// </summary>
        public bool IsListed(uint owner, ClientList list, uint member)
        {
            uint value;
            Check(tkw_action_server_is_listed(Handle, owner, (uint)list, member, &value));
            return value != 0;
        }

        /// <summary>Ends a client's connection. <see cref="ActionEventKind.Left"/> follows.</summary>
        public void Kick(uint client) => Check(tkw_action_server_kick(Handle, client));

        /// <summary>Tells every client that the server has stopped. Send the packets afterwards.</summary>
        public void ShutDown() => Check(tkw_action_server_shut_down(Handle));

        private protected override void Finish(void* handle) =>
            Check(tkw_action_server_finish((tkw_action_server*)handle));
    }
}
