#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Actions
{
    /// <summary>
    /// One player's connection to an <see cref="ActionServer"/>, and to the other clients. On each pass of your loop:
    /// <see cref="HandlePacket"/> for every packet, <see cref="Act"/> for what the player does, then drain
    /// <see cref="TryPollEvent"/>, where every action starts, and <see cref="TryPollTransmit"/>.
    /// </summary>
    public sealed unsafe class ActionClient : NativeObject
    {
        /// <summary>The most that a datagram's packet adds to the game's bytes.</summary>
        public const int DatagramOverheadBytes = (int)TKW_DATAGRAM_OVERHEAD_BYTES;

        private readonly byte[] _packet = new byte[Packets.MaxBytes];
        private readonly byte[] _received = new byte[Packets.MaxBytes];

        /// <summary>A client that begins to connect to its server.</summary>
        public ActionClient(ActionRules rules, ActionClientConfig config) : this(rules, config, Entropy()) { }

        /// <summary>The same, with 32 bytes in place of the system's randomness, so that a test repeats.</summary>
        public ActionClient(ActionRules rules, ActionClientConfig config, ReadOnlySpan<byte> entropy)
        {
            using var pins = new Pins();
            var rawRules = NotNull(rules, nameof(rules)).Pin(pins);
            var raw = NotNull(config, nameof(config)).Checked(&rawRules, pins);
            var seed = Exactly<tkw_entropy>(entropy, nameof(entropy));
            uint bytes;
            Check(tkw_action_client_bytes(&rawRules, &raw, &bytes));
            tkw_action_client* handle;
            Adopt(tkw_action_client_init(Allocate(bytes), bytes, &rawRules, &raw, &seed, &handle), handle);
        }

        internal ActionClient(NativeObject owner, tkw_action_client* handle) : base(owner, handle) { }

        /// <summary>This client's number; null while it is not connected.</summary>
        public uint? Id
        {
            get
            {
                uint id;
                return Found(tkw_action_client_id(Handle, &id)) ? id : default(uint?);
            }
        }

        /// <summary>The code that the server's game gave, after <see cref="ActionCloseReason.Ticket"/>.</summary>
        public uint? RefusalCode
        {
            get
            {
                uint code;
                return Found(tkw_action_client_refusal_code(Handle, &code)) ? code : default(uint?);
            }
        }

        /// <summary>How many of this client's actions the server has yet to decide on or to start.</summary>
        public int UnverifiedCount
        {
            get
            {
                uint count;
                Check(tkw_action_client_unverified(Handle, &count));
                return (int)count;
            }
        }

        /// <summary>When to poll again, if no packet comes first. It may be in the past.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_action_client_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        /// <summary>The measurements of the server's clock, and the ping.</summary>
        public ClockStats Clock
        {
            get
            {
                var raw = Sized<tkw_clock_stats>();
                Check(tkw_action_client_clock(Handle, &raw));
                return new ClockStats(raw);
            }
        }

        /// <summary>The counters, for the server and the peers together.</summary>
        public Traffic Traffic
        {
            get
            {
                var raw = Sized<tkw_traffic>();
                Check(tkw_action_client_traffic(Handle, &raw));
                return new Traffic(raw);
            }
        }

        private tkw_action_client* Handle => (tkw_action_client*)Pointer;

        /// <summary>
        /// Handles a packet from the server or a peer. A packet names its sender, so its address is not needed. A
        /// datagram's bytes are good until the next packet.
        /// </summary>
        public Receipt HandlePacket(Instant now, ReadOnlySpan<byte> packet)
        {
            var raw = Sized<tkw_receipt>();
            var length = Packets.Copy(packet, _received);
            fixed (byte* start = _received)
            {
                Check(tkw_action_client_handle_packet(Handle, now.Raw, start, length, &raw));
                return new Receipt(raw);
            }
        }

        /// <summary>
        /// Does an action, or asks to, and returns its id. Leave the game as it is until
        /// <see cref="ActionEventKind.Start"/>.
        /// </summary>
        public uint Act(Instant now, int kind, ReadOnlySpan<byte> payload)
        {
            uint id;
            fixed (byte* start = payload)
            {
                Check(tkw_action_client_act(Handle, now.Raw, Count(kind), start, (uint)payload.Length, &id));
            }
            return id;
        }

        /// <summary>The next event for the game to handle.</summary>
        public bool TryPollEvent(Instant now, out ActionEvent news)
        {
            var raw = Sized<tkw_action_event>();
            var found = Found(tkw_action_client_poll_event(Handle, now.Raw, &raw));
            news = new ActionEvent(raw);
            return found;
        }

        /// <summary>
        /// The next packet, for a peer or <see cref="ActionServer.Id"/>. Drop one for a peer that there is no way to.
        /// </summary>
        public bool TryPollTransmit(Instant now, out ReadOnlySpan<byte> packet, out uint to) =>
            TryPollTransmit(now, Packets.MaxBytes, out packet, out to);

        /// <summary>The same for a link that carries smaller packets: 32 to 1200 bytes.</summary>
        public bool TryPollTransmit(Instant now, int packetBytes, out ReadOnlySpan<byte> packet, out uint to)
        {
            uint length = 0, peer = 0;
            fixed (byte* start = _packet.AsSpan(0, packetBytes))
            {
                var found = Found(tkw_action_client_poll_transmit(Handle, now.Raw, start, (uint)packetBytes,
                    &length, &peer));
                packet = Bytes(start, length);
                to = peer;
                return found;
            }
        }

        /// <summary>
        /// Writes a packet that carries the game's own bytes, such as PDUs, and returns it. Send it yourself: it
        /// is not queued or resent.
        /// </summary>
        public Span<byte> WriteDatagram(uint to, ReadOnlySpan<byte> bytes, Span<byte> destination)
        {
            uint length;
            fixed (byte* start = bytes, buffer = destination)
            {
                Check(tkw_action_client_write_datagram(Handle, to, start, (uint)bytes.Length, buffer,
                    (uint)destination.Length, &length));
            }
            return destination[..(int)length];
        }

        /// <summary>
        /// Begins to leave. Go on polling until <see cref="ActionEventKind.Closed"/>, and drain the packets once more.
        /// </summary>
        public void Leave(Instant now) => Check(tkw_action_client_leave(Handle, now.Raw));

        /// <summary>The policy that an action of this kind would use now, which is never combined.</summary>
        public ActionPolicy GetPolicy(int kind)
        {
            uint policy;
            Check(tkw_action_client_policy(Handle, Count(kind), &policy));
            return (ActionPolicy)policy;
        }

        /// <summary>
        /// What the server's clock reads at <paramref name="now"/>: the time to put in PDUs, once connected.
        /// </summary>
        public Instant GetServerTime(Instant now)
        {
            ulong time;
            Check(tkw_action_client_server_time(Handle, now.Raw, &time));
            return new Instant(time);
        }

        /// <summary>The status table's entry for a client's number.</summary>
        public bool TryGetPeer(uint id, out ActionPeer peer)
        {
            var raw = Sized<tkw_action_peer>();
            var found = Found(tkw_action_client_peer(Handle, id, &raw));
            peer = new ActionPeer(raw);
            return found;
        }

        /// <summary>The entries, this client's included, from index 0 until it gives false.</summary>
        public bool TryGetPeerAt(int index, out ActionPeer peer)
        {
            var raw = Sized<tkw_action_peer>();
            var found = Found(tkw_action_client_peer_at(Handle, Count(index), &raw));
            peer = new ActionPeer(raw);
            return found;
        }

        /// <summary>
        /// The token with which this client reconnects after a restart; null until the server has accepted it. Keep it
        /// secret.
        /// </summary>
        public byte[]? GetResumeToken()
        {
            tkw_resume_token token;
            return Found(tkw_action_client_resume_token(Handle, &token)) ? ToBytes(token) : null;
        }

        private protected override void Finish(void* handle) =>
            Check(tkw_action_client_finish((tkw_action_client*)handle));
    }
}
