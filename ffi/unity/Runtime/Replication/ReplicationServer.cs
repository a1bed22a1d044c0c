#nullable enable
using System;
using Tickwire.Actions;
using Tickwire.FrameSync;
using Tickwire.Native;
using Tickwire.StateSync;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Replication
{
    /// <summary>
    /// Keeps a game's objects, and each <see cref="ReplicationClient"/> up to date with those that it can see. A player
    /// hosts with a server, and a client of its own at <see cref="OwnAddress"/>.
    /// </summary>
    public sealed unsafe class ReplicationServer : ReplicationPeer
    {
        /// <summary>Listens on UDP at "HOST:PORT". "0.0.0.0:7777" is open to other machines.</summary>
        public ReplicationServer(ReplicationRules rules, string address) : this(rules, address, new()) { }

        /// <summary>The same, with settings such as a view radius.</summary>
        public ReplicationServer(ReplicationRules rules, string address, ReplicationServerConfig config)
            : this(rules, config, () => new UdpHostTransport(address)) { }

        /// <summary>The same over any transport, which it disposes of.</summary>
        public ReplicationServer(ReplicationRules rules, IHostTransport transport, ReplicationServerConfig config)
            : this(rules, config, () => NotNull(transport, nameof(transport))) { }

        private ReplicationServer(ReplicationRules rules, ReplicationServerConfig config, Func<IHostTransport> open)
            : base(rules)
        {
            using var pins = new Pins();
            var rawRules = rules.Pin(pins);
            var raw = NotNull(config, nameof(config)).Checked(&rawRules, pins);
            var seed = Exactly<tkw_entropy>(Entropy(), "entropy");
            uint bytes;
            Check(tkw_replication_server_bytes(&rawRules, &raw, &bytes));
            tkw_replication_server* handle;
            Adopt(tkw_replication_server_init(Allocate(bytes), bytes, &rawRules, &raw, &seed, &handle), handle);
            tkw_action_server* actions;
            Check(tkw_replication_server_actions(handle, &actions));
            Actions = new ActionServer(this, actions);
            Transport = Open(open);
        }

        /// <summary>
        /// A new client waits for <see cref="ActionServer.Admit"/>, and asks five times per second. While this has no
        /// handler, anyone who has the rules and the key gets in.
        /// </summary>
        public event Action<Applicant>? Applied;

        /// <summary>
        /// A client has joined. Spawn its avatar: the first object that it moves is the centre of its view.
        /// </summary>
        public event Action<uint>? Joined;

        /// <summary>A client has restarted, and has its number and its objects back.</summary>
        public event Action<uint>? Returned;

        /// <summary>A client is gone. Its objects are despawned next, unless they get another owner now.</summary>
        public event Action<uint, ActionCloseReason>? Left;

        /// <summary>A shot, which is the first, has hit the second. The shot is despawned next.</summary>
        public event Action<ReplicatedObject, ReplicatedObject>? Hit;

        /// <summary>
        /// Two objects, neither of them a shot, began to collide. The one of the lower kind is first.
        /// </summary>
        public event Action<ReplicatedObject, ReplicatedObject>? Entered;

        /// <summary>Two objects stopped colliding, and both still exist.</summary>
        public event Action<ReplicatedObject, ReplicatedObject>? Exited;

        /// <summary>For actions, pings, kicking, and all else but packets and events.</summary>
        public ActionServer Actions { get; }

        /// <summary>Carries its packets.</summary>
        public IHostTransport Transport { get; }

        /// <summary>Where a client on this machine reaches it, such as the host's own player.</summary>
        /// <exception cref="InvalidOperationException">Its transport is not UDP.</exception>
        public string OwnAddress => Transport is UdpHostTransport socket
            ? socket.OwnEndPoint.ToString()
            : throw new InvalidOperationException("Only a server on a UdpHostTransport has an address.");

        /// <inheritdoc/>
        public override Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_replication_server_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        private tkw_replication_server* Handle => (tkw_replication_server*)Pointer;

        /// <summary>Adds an object of its own, which keeps to its motion until it is given another.</summary>
        public uint Spawn(int kind, MotionState motion) => Spawn(kind, motion, ActionServer.Id);

        /// <summary>The same for an owner: a client, or <see cref="ActionServer.Id"/>.</summary>
        public uint Spawn(int kind, MotionState motion, uint owner) => Spawn(kind, motion, owner, default);

        /// <summary>The same, with a state.</summary>
        public uint Spawn(int kind, MotionState motion, uint owner, ReadOnlySpan<byte> state)
        {
            uint id;
            fixed (byte* start = state)
            {
                Check(tkw_replication_server_spawn(Handle, Now.Raw, Count(kind), owner, &motion.Raw, start,
                    (uint)state.Length, &id));
            }
            return id;
        }

        /// <summary>Despawns an object.</summary>
        public void Despawn(uint id) => Check(tkw_replication_server_despawn(Handle, Now.Raw, id));

        /// <summary>Puts an object elsewhere, with no blending. A client that moves it goes on from there.</summary>
        public void Teleport(uint id, MotionState motion) =>
            Check(tkw_replication_server_teleport(Handle, Now.Raw, id, &motion.Raw));

        /// <summary>Transfers an object's ownership to a client, or to <see cref="ActionServer.Id"/>.</summary>
        public void SetOwner(uint id, uint owner) =>
            Check(tkw_replication_server_set_owner(Handle, Now.Raw, id, owner));

        /// <summary>
        /// Makes an object the centre of a client's view. If it is the client's own, it is its avatar.
        /// </summary>
        public void SetFocus(uint client, uint id) => Check(tkw_replication_server_set_focus(Handle, client, id));

        /// <summary>
        /// Shows an object to a client wherever it is, or hides it. With null, its kind decides again.
        /// </summary>
        public void SetVisible(uint client, uint id, bool? isVisible) =>
            Check(tkw_replication_server_set_visible(Handle, client, id,
                isVisible switch { true => TKW_SHOW_ALWAYS, false => TKW_SHOW_NEVER, _ => TKW_SHOW_BY_KIND }));

        /// <inheritdoc/>
        public override void Flush()
        {
            var (now, length, to) = (Now, 0u, default(tkw_address));
            fixed (byte* start = Packet)
            {
                while (Found(tkw_replication_server_poll_transmit(Handle, now.Raw, start, Packets.MaxBytes, &length,
                    &to)))
                {
                    Transport.Send(Bytes(start, length), new PeerAddress(to));
                }
            }
        }

        /// <inheritdoc/>
        public override bool TryGet(uint id, out ReplicatedObject found)
        {
            var raw = default(tkw_object);
            var isFound = Found(tkw_replication_server_object(Handle, Now.Raw, id, &raw));
            found = new ReplicatedObject(raw);
            return isFound;
        }

        /// <inheritdoc/>
        public override void SetMotion(uint id, MotionState motion) =>
            Check(tkw_replication_server_set_motion(Handle, Now.Raw, id, &motion.Raw));

        /// <inheritdoc/>
        public override void SetState(uint id, ReadOnlySpan<byte> state)
        {
            fixed (byte* start = state)
            {
                Check(tkw_replication_server_set_state(Handle, Now.Raw, id, start, (uint)state.Length));
            }
        }

        internal override bool TryGetNext(Instant now, ref uint cursor, out ReplicatedObject found)
        {
            var (raw, next) = (default(tkw_object), cursor);
            var isFound = Found(tkw_replication_server_next_object(Handle, now.Raw, &next, &raw));
            (found, cursor) = (new ReplicatedObject(raw), next);
            return isFound;
        }

        private protected override bool TryPollEvent(tkw_replication_event* news, tkw_action_event* action) =>
            Found(tkw_replication_server_poll_event(Handle, Now.Raw, news, action));

        private protected override void Receive()
        {
            // Connect tokens expire by the date, which may be set while the game runs.
            Actions.SetUnixTime(Now, DateTimeOffset.UtcNow);
            for (var count = 0; count < Packets.MaxPerUpdate && !IsDisposed; count++)
            {
                if (!Transport.TryReceive(out var packet, out var from))
                {
                    return;
                }
                Take(from.Raw, Packets.Copy(packet, Packet));
            }
        }

        private protected override void Raise(in tkw_replication_event news)
        {
            switch (news.kind)
            {
                case TKW_REPLICATION_EVENT_JOINED:
                    Joined?.Invoke(news.client);
                    break;
                case TKW_REPLICATION_EVENT_RETURNED:
                    Returned?.Invoke(news.client);
                    break;
                case TKW_REPLICATION_EVENT_LEFT:
                    Left?.Invoke(news.client, (ActionCloseReason)news.reason);
                    break;
                case TKW_REPLICATION_EVENT_HIT:
                    Hit?.Invoke(new(news.subject), new(news.other));
                    break;
                case TKW_REPLICATION_EVENT_ENTERED:
                    Entered?.Invoke(new(news.subject), new(news.other));
                    break;
                case TKW_REPLICATION_EVENT_EXITED:
                    Exited?.Invoke(new(news.subject), new(news.other));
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
                Actions.ShutDown();
                SayGoodbye(Transport);
            }
            Check(tkw_replication_server_finish((tkw_replication_server*)handle));
        }

        private void Take(tkw_address from, uint length)
        {
            fixed (byte* start = Packet)
            {
                if (Applied is null)
                {
                    Check(tkw_replication_server_handle_packet(Handle, Now.Raw, &from, start, length));
                    return;
                }
                var (receipt, applicant) = (Sized<tkw_receipt>(), Sized<tkw_applicant>());
                Check(tkw_replication_server_screen_packet(Handle, Now.Raw, &from, start, length, &receipt,
                    &applicant));
                if (receipt.kind == TKW_RECEIPT_APPLICANT)
                {
                    Applied(new Applicant(applicant));
                }
            }
        }
    }
}
