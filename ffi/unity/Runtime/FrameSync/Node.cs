#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    /// <summary>The settings of a <see cref="Node"/>.</summary>
    public sealed class NodeConfig
    {
        /// <summary>The session's settings.</summary>
        public SessionConfig Session { get; set; } = new();

        /// <summary>Those of its relay, whenever it hosts. The room's name and its key are the session's.</summary>
        public RelayConfig Relay { get; set; } = new();

        /// <summary>
        /// Whether it may take the room over. It also needs the very same <see cref="RoomConfig"/> as the first host,
        /// but for the game's settings. Default true.
        /// </summary>
        public bool MayHost { get; set; } = true;

        internal NodeConfig Copy() => (NodeConfig)MemberwiseClone();
    }

    /// <summary>
    /// A player's machine in a room that the players host themselves. If the host is lost, the other nodes choose a new
    /// one and play on. Everyone in the room learns a node's address. On each pass of the game loop, set the input on
    /// its <see cref="Session"/> and call <see cref="Update"/>, then drain the session's events and draw.
    /// </summary>
    public sealed unsafe class Node : NativeObject
    {
        private readonly byte[] _packet = new byte[TKW_MAX_PACKET_BYTES];
        private Relay? _relay;

        /// <summary>A node that joins the room at <paramref name="host"/>, or with null, hosts a new one.</summary>
        public Node(RoomConfig room, PeerAddress? host) : this(room, host, new NodeConfig()) { }

        /// <summary>The same, with settings such as a key.</summary>
        public Node(RoomConfig room, PeerAddress? host, NodeConfig config) : this(room, host, config, Entropy()) { }

        /// <summary>The same, with 32 bytes in place of the system's randomness, so that a test repeats.</summary>
        public Node(RoomConfig room, PeerAddress? host, NodeConfig config, ReadOnlySpan<byte> entropy)
        {
            if (!NotNull(config, nameof(config)).MayHost && host is null)
            {
                throw new ArgumentException("A node that may not host needs a host's address.", nameof(host));
            }
            using var pins = new Pins();
            var rawRoom = NotNull(room, nameof(room)).Checked(pins);
            var rawSession = NotNull(config.Session, nameof(config)).Checked(&rawRoom, pins);
            rawSession.follows_cluster = host is null ? 0 : rawSession.follows_cluster;
            var rawRelay = config.MayHost ? NotNull(config.Relay, nameof(config)).Checked(&rawRoom, pins) : default;
            var relay = config.MayHost ? &rawRelay : null;
            var seed = Exactly<tkw_entropy>(entropy, nameof(entropy));
            tkw_text why = default;
            Check(tkw_node_config_check(&rawRoom, &rawSession, relay, &why), &why);
            uint bytes;
            Check(tkw_node_bytes(&rawRoom, &rawSession, relay, &bytes));
            tkw_node* handle;
            Adopt(tkw_node_init(Allocate(bytes), bytes, &rawRoom, &rawSession, relay, pins.AddOptional(host?.Raw),
                &seed, &handle), handle);
            tkw_session* session;
            Check(tkw_node_session(handle, &session));
            Session = new Session(this, session);
        }

        /// <summary>
        /// For inputs, events, the lobby and all else but packets and the time, which go through the node. It lasts as
        /// long as the node.
        /// </summary>
        public Session Session { get; }

        /// <summary>The same for the relay's events and a host's own calls; null unless this node hosts now.</summary>
        public Relay? Relay
        {
            get
            {
                tkw_relay* relay;
                return Found(tkw_node_relay(Handle, &relay)) ? _relay ??= new Relay(this, relay) : null;
            }
        }

        /// <summary>Where the room is now, which is where a new client joins; null if it is on this node.</summary>
        public PeerAddress? Host
        {
            get
            {
                tkw_address host;
                return Found(tkw_node_host(Handle, &host)) ? new PeerAddress(host) : default(PeerAddress?);
            }
        }

        /// <summary>When to update again, if no packet comes first.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_node_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        private tkw_node* Handle => (tkw_node*)Pointer;

        /// <summary>
        /// Runs one pass of the loop: reads the waiting packets, advances the time, has the game serve every request,
        /// and sends. It tells the relay the system's date, by which connect tokens expire.
        /// </summary>
        public void Update(IGame game, IHostTransport transport) => Update(() => Instant.Now, game, transport, null);

        /// <summary>
        /// The same on any clock. A <paramref name="recording"/> needs <see cref="SessionConfig.Record"/>.
        /// </summary>
        public void Update(Func<Instant> clock, IGame game, IHostTransport transport, ReplayWriter? recording)
        {
            NotNull(game, nameof(game));
            NotNull(transport, nameof(transport));
            var now = NotNull(clock, nameof(clock))();
            Relay?.SetUnixTime(now, DateTimeOffset.UtcNow);
            for (var taken = 0; taken < Packets.MaxPerUpdate
                && transport.TryReceive(out var packet, out var from); taken++)
            {
                HandlePacket(now, from, packet);
            }
            Advance(now);
            Session.Serve(game, recording);
            Transmit(clock(), transport);
        }

        /// <summary>Takes any packet. One that is for neither the session nor the relay is dropped.</summary>
        public void HandlePacket(Instant now, PeerAddress from, ReadOnlySpan<byte> packet)
        {
            var address = from.Raw;
            fixed (byte* start = packet)
            {
                Check(tkw_node_handle_packet(Handle, now.Raw, &address, start, (uint)packet.Length));
            }
        }

        /// <summary>
        /// The same, but like <see cref="Relay.ScreenPacket"/> it admits no new client without a decision on
        /// <see cref="Relay"/>. Use it on every node, since any of them may become the host.
        /// </summary>
        public bool ScreenPacket(Instant now, PeerAddress from, ReadOnlySpan<byte> packet, out Applicant applicant)
        {
            var address = from.Raw;
            var raw = Sized<tkw_applicant>();
            fixed (byte* start = packet)
            {
                var found = Found(tkw_node_screen_packet(Handle, now.Raw, &address, start, (uint)packet.Length, &raw));
                applicant = new Applicant(raw);
                return found;
            }
        }

        /// <summary>
        /// Advances to <paramref name="now"/>. Afterwards, drain the session's requests and then the packets.
        /// </summary>
        public void Advance(Instant now) => Check(tkw_node_advance(Handle, now.Raw));

        /// <summary>The next packet, and where it goes. Send them all from one socket.</summary>
        public bool TryPollTransmit(Instant now, out ReadOnlySpan<byte> packet, out PeerAddress to)
        {
            uint length = 0;
            tkw_address address = default;
            fixed (byte* start = _packet)
            {
                var found = Found(tkw_node_poll_transmit(Handle, now.Raw, start, (uint)_packet.Length,
                    &length, &address));
                packet = Bytes(start, length);
                to = new PeerAddress(address);
                return found;
            }
        }

        /// <summary>
        /// Like <see cref="Session.Abandon"/>. A host cannot wait to hand over, so the others may take it for a crash.
        /// </summary>
        public void Abandon(Instant now, IHostTransport transport)
        {
            NotNull(transport, nameof(transport));
            Session.SayGoodbye(now, Advance, at => Transmit(at, transport), () => NextDeadline);
        }

        private protected override void Finish(void* handle) => Check(tkw_node_finish((tkw_node*)handle));

        private bool Transmit(Instant now, IHostTransport transport)
        {
            var hasSent = false;
            for (; TryPollTransmit(now, out var packet, out var to); hasSent = true)
            {
                // The host lists the others' addresses, and one that a socket cannot reach must not throw.
                if (to.Link is null || transport is not UdpHostTransport)
                {
                    transport.Send(packet, to);
                }
            }
            return hasSent;
        }
    }
}
