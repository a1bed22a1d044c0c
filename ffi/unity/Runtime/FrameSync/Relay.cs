#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.FrameSync
{
    /// <summary>
    /// Puts the inputs of one room into one log, and keeps a snapshot for those who join late. It runs no game logic.
    /// Call <see cref="Update"/> whenever a packet comes, and at <see cref="NextDeadline"/>.
    /// </summary>
    public sealed unsafe partial class Relay : NativeObject
    {
        private readonly byte[] _packet = new byte[TKW_MAX_PACKET_BYTES];

        /// <summary>An empty room.</summary>
        public Relay(RoomConfig room) : this(room, new RelayConfig()) { }

        /// <summary>The same, with settings such as a key.</summary>
        public Relay(RoomConfig room, RelayConfig config) : this(room, config, Entropy()) { }

        /// <summary>The same, with 32 bytes in place of the system's randomness, so that a test repeats.</summary>
        public Relay(RoomConfig room, RelayConfig config, ReadOnlySpan<byte> entropy)
        {
            using var pins = new Pins();
            var rawRoom = NotNull(room, nameof(room)).Checked(pins);
            var raw = NotNull(config, nameof(config)).Checked(&rawRoom, pins);
            var seed = Exactly<tkw_entropy>(entropy, nameof(entropy));
            uint bytes;
            Check(tkw_relay_bytes(&rawRoom, &raw, &bytes));
            tkw_relay* handle;
            Adopt(tkw_relay_init(Allocate(bytes), bytes, &rawRoom, &raw, &seed, &handle), handle);
        }

        internal Relay(Node owner, tkw_relay* handle) : base(owner, handle) { }

        /// <summary>When to update again, if no packet comes first.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_relay_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        /// <summary>How many frames have begun.</summary>
        public Frame Frame
        {
            get
            {
                uint frame;
                Check(tkw_relay_frame(Handle, &frame));
                return new Frame(frame);
            }
        }

        /// <summary>Whether the relay has shut down, or the game has ended and no rematch has followed.</summary>
        public bool IsOver
        {
            get
            {
                uint isOver;
                Check(tkw_relay_is_over(Handle, &isOver));
                return isOver != 0;
            }
        }

        /// <summary>Packet and byte counters for this relay.</summary>
        public Traffic Traffic
        {
            get
            {
                var raw = Sized<tkw_traffic>();
                Check(tkw_relay_traffic(Handle, &raw));
                return new Traffic(raw);
            }
        }

        private tkw_relay* Handle => (tkw_relay*)Pointer;

        /// <summary>Runs one pass of the loop: reads the waiting packets, advances the time, and sends.</summary>
        public void Update(Instant now, IHostTransport transport)
        {
            NotNull(transport, nameof(transport));
            for (var taken = 0; taken < Packets.MaxPerUpdate
                && transport.TryReceive(out var packet, out var from); taken++)
            {
                HandlePacket(now, from, packet);
            }
            Advance(now);
            while (TryPollTransmit(now, out var packet, out var to))
            {
                transport.Send(packet, to);
            }
        }

        /// <summary>
        /// Handles a received packet. Admits any client whose settings match the room and who has its key or a connect
        /// token. A bad packet is dropped and counted.
        /// </summary>
        public void HandlePacket(Instant now, PeerAddress from, ReadOnlySpan<byte> packet)
        {
            var address = from.Raw;
            fixed (byte* start = packet)
            {
                Check(tkw_relay_handle_packet(Handle, now.Raw, &address, start, (uint)packet.Length));
            }
        }

        /// <summary>
        /// Advances to <paramref name="now"/>: starts frames, fills overdue inputs, counts checkpoint votes and times
        /// out silent clients.
        /// </summary>
        public void Advance(Instant now) => Check(tkw_relay_advance(Handle, now.Raw));

        /// <summary>The next packet, and where it goes.</summary>
        public bool TryPollTransmit(Instant now, out ReadOnlySpan<byte> packet, out PeerAddress to)
        {
            uint length = 0;
            tkw_address address = default;
            fixed (byte* start = _packet)
            {
                var found = Found(tkw_relay_poll_transmit(Handle, now.Raw, start, (uint)_packet.Length,
                    &length, &address));
                packet = Bytes(start, length);
                to = new PeerAddress(address);
                return found;
            }
        }

        /// <summary>
        /// The next entry of the confirmed history: to record it, or to run the game beside the relay. It needs
        /// <see cref="RelayConfig.Record"/>. Drain it after each update.
        /// </summary>
        public bool TryPollRequest(out Request request)
        {
            var raw = Sized<tkw_request>();
            var found = Found(tkw_relay_poll_request(Handle, &raw));
            request = new Request(raw, this);
            return found;
        }

        /// <summary>The next event. Reading is optional: the latest 12 are kept.</summary>
        public bool TryPollEvent(out RelayEvent news)
        {
            var raw = Sized<tkw_relay_event>();
            var found = Found(tkw_relay_poll_event(Handle, &raw));
            news = new RelayEvent(raw);
            return found;
        }

        /// <summary>The open connections, from index 0 until it gives false.</summary>
        public bool TryGetPeerAt(int index, out Peer peer)
        {
            var raw = Sized<tkw_peer>();
            var found = Found(tkw_relay_peer_at(Handle, Count(index), &raw));
            peer = new Peer(raw);
            return found;
        }

        private protected override void Finish(void* handle) => Check(tkw_relay_finish((tkw_relay*)handle));
    }
}
