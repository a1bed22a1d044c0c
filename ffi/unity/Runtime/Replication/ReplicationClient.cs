#nullable enable
using System;
using Tickwire.Actions;
using Tickwire.Native;
using Tickwire.StateSync;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Replication
{
    /// <summary>
    /// One player's view of a <see cref="ReplicationServer"/>'s objects. On every frame call
    /// <see cref="ReplicationPeer.Update"/>, say what the player does, and draw <see cref="ReplicationPeer.Objects"/>.
    /// </summary>
    public sealed unsafe class ReplicationClient : ReplicationPeer
    {
        /// <summary>
        /// Begins to connect over UDP to "HOST:PORT", or to "KEY@HOST:PORT" to pin the server's public key. Looking up
        /// a name blocks.
        /// </summary>
        public ReplicationClient(ReplicationRules rules, string address) : this(rules, address, new()) { }

        /// <summary>The same, with settings such as a key.</summary>
        public ReplicationClient(ReplicationRules rules, string address, ReplicationClientConfig config)
            : this(rules, NotNull(config, nameof(config)).WithKeyOf(ref address), () => new UdpTransport(address)) { }

        /// <summary>The same over any transport, which it disposes of.</summary>
        public ReplicationClient(ReplicationRules rules, ITransport transport, ReplicationClientConfig config)
            : this(rules, config, () => NotNull(transport, nameof(transport))) { }

        private ReplicationClient(ReplicationRules rules, ReplicationClientConfig config, Func<ITransport> open)
            : base(rules)
        {
            using var pins = new Pins();
            var rawRules = rules.Pin(pins);
            var raw = NotNull(config, nameof(config)).Checked(&rawRules, pins);
            var seed = Exactly<tkw_entropy>(Entropy(), "entropy");
            uint bytes;
            Check(tkw_replication_client_bytes(&rawRules, &raw, &bytes));
            tkw_replication_client* handle;
            Adopt(tkw_replication_client_init(Allocate(bytes), bytes, &rawRules, &raw, &seed, &handle), handle);
            tkw_action_client* actions;
            Check(tkw_replication_client_actions(handle, &actions));
            Actions = new ActionClient(this, actions);
            Transport = Open(open);
        }

        /// <summary>The server has taken it in under this number. The objects in view follow.</summary>
        public event Action<uint>? Connected;

        /// <summary>The server has changed an object's state or owner.</summary>
        public event Action<ReplicatedObject>? Changed;

        /// <summary>The connection is over. This is the last event.</summary>
        public event Action<ActionCloseReason>? Closed;

        /// <summary>This client's number; null while it is not connected.</summary>
        public uint? Id => Actions.Id;

        /// <summary>For actions, the ping, the resume token, and all else but packets and events.</summary>
        public ActionClient Actions { get; }

        /// <summary>Carries its packets.</summary>
        public ITransport Transport { get; }

        /// <inheritdoc/>
        public override Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_replication_client_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        private tkw_replication_client* Handle => (tkw_replication_client*)Pointer;

        /// <summary>
        /// Spawns an object of its own, which shows at once, and gives its id. If the server refuses it, it is
        /// despawned.
        /// </summary>
        public uint Spawn(int kind, MotionState motion) => Spawn(kind, motion, default);

        /// <summary>The same, with a state.</summary>
        public uint Spawn(int kind, MotionState motion, ReadOnlySpan<byte> state)
        {
            uint id;
            fixed (byte* start = state)
            {
                Check(tkw_replication_client_spawn(Handle, Now.Raw, Count(kind), &motion.Raw, start,
                    (uint)state.Length, &id));
            }
            return id;
        }

        /// <inheritdoc/>
        public override void Flush()
        {
            var (now, length) = (Now, 0u);
            fixed (byte* start = Packet)
            {
                while (Found(tkw_replication_client_poll_transmit(Handle, now.Raw, start, Packets.MaxBytes, &length)))
                {
                    Transport.Send(Bytes(start, length));
                }
            }
        }

        /// <inheritdoc/>
        public override bool TryGet(uint id, out ReplicatedObject found)
        {
            var raw = default(tkw_object);
            var isFound = Found(tkw_replication_client_object(Handle, Now.Raw, id, &raw));
            found = new ReplicatedObject(raw);
            return isFound;
        }

        /// <inheritdoc/>
        public override void SetMotion(uint id, MotionState motion) =>
            Check(tkw_replication_client_set_motion(Handle, Now.Raw, id, &motion.Raw));

        /// <inheritdoc/>
        public override void SetState(uint id, ReadOnlySpan<byte> state)
        {
            fixed (byte* start = state)
            {
                Check(tkw_replication_client_set_state(Handle, id, start, (uint)state.Length));
            }
        }

        internal override bool TryGetNext(Instant now, ref uint cursor, out ReplicatedObject found)
        {
            var (raw, next) = (default(tkw_object), cursor);
            var isFound = Found(tkw_replication_client_next_object(Handle, now.Raw, &next, &raw));
            (found, cursor) = (new ReplicatedObject(raw), next);
            return isFound;
        }

        private protected override bool TryPollEvent(tkw_replication_event* news, tkw_action_event* action) =>
            Found(tkw_replication_client_poll_event(Handle, Now.Raw, news, action));

        private protected override void Receive()
        {
            var now = Now;
            fixed (byte* start = Packet)
            {
                for (var count = 0; count < Packets.MaxPerUpdate && Transport.TryReceive(out var packet); count++)
                {
                    Check(tkw_replication_client_handle_packet(Handle, now.Raw, start, Packets.Copy(packet, Packet)));
                }
            }
        }

        private protected override void Raise(in tkw_replication_event news)
        {
            switch (news.kind)
            {
                case TKW_REPLICATION_EVENT_CONNECTED:
                    Connected?.Invoke(news.client);
                    break;
                case TKW_REPLICATION_EVENT_CHANGED:
                    Changed?.Invoke(new(news.subject));
                    break;
                case TKW_REPLICATION_EVENT_CLOSED:
                    Closed?.Invoke((ActionCloseReason)news.reason);
                    break;
                default:
                    base.Raise(news);
                    break;
            }
        }

        private protected override void Finish(void* handle)
        {
            // There is none if it could not be opened.
            if (Transport is not null)
            {
                Actions.Leave(Now);
                SayGoodbye(Transport);
            }
            Check(tkw_replication_client_finish((tkw_replication_client*)handle));
        }
    }
}
