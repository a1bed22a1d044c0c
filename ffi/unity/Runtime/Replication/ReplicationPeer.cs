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
    /// Takes an event of an action client or server. Its spans last until the next call that changes it.
    /// </summary>
    public delegate void ActionCallback(ActionEvent news);

    /// <summary>
    /// What a <see cref="ReplicationServer"/> and a <see cref="ReplicationClient"/> share. Each owns its transport and
    /// its clock, and raises its events in <see cref="Update"/>. Disposing of it says goodbye, once.
    /// </summary>
    public abstract unsafe class ReplicationPeer : NativeObject
    {
        private protected ReplicationPeer(ReplicationRules rules) => Rules = NotNull(rules, nameof(rules));

        /// <summary>
        /// On a client, an object is new or has come into view; its own spawns come this way too. On a server, a client
        /// has spawned it. To refuse that, despawn it in the handler: nobody else has seen it.
        /// </summary>
        public event Action<ReplicatedObject>? Spawned;

        /// <summary>An object is gone. A server raises it only for those that it ended by itself.</summary>
        public event Action<ReplicatedObject, DespawnReason>? Despawned;

        /// <summary>The server has overruled an object's owner, who goes on from there.</summary>
        public event Action<ReplicatedObject>? Corrected;

        /// <summary>Any event of the action client or server that has no event of its own here.</summary>
        public event ActionCallback? ActionReceived;

        /// <summary>The rules that it was made with. Changing them now has no effect on it.</summary>
        public ReplicationRules Rules { get; }

        /// <summary>Gives the time, which must never run backwards. Default <see cref="Instant.Now"/>.</summary>
        public Func<Instant> Clock { get; set; } = () => Instant.Now;

        /// <summary>The time on its <see cref="Clock"/>, as calls on its actions need it.</summary>
        public Instant Now => Clock();

        /// <summary>Every object of a server, or those in a client's view, as they are now.</summary>
        public ObjectEnumerator Objects => new(this);

        /// <summary>When to update again, if no packet comes first. It may be in the past.</summary>
        public abstract Instant NextDeadline { get; }

        private protected byte[] Packet { get; } = new byte[Packets.MaxBytes];

        /// <summary>Reads the waiting packets, raises the events, and sends. Call it on every frame.</summary>
        public void Update()
        {
            Receive();
            var (news, action) = (Sized<tkw_replication_event>(), Sized<tkw_action_event>());
            // Any handler may dispose of it.
            while (!IsDisposed && TryPollEvent(&news, &action))
            {
                if (news.kind == TKW_REPLICATION_EVENT_ACTION)
                {
                    ActionReceived?.Invoke(new ActionEvent(action));
                }
                else
                {
                    Raise(news);
                }
            }
            if (!IsDisposed)
            {
                Flush();
            }
        }

        /// <summary>Sends what is due, so that changes since <see cref="Update"/> need not wait for the next.</summary>
        public abstract void Flush();

        /// <summary>An object as it is now, if the server has it or the client sees it.</summary>
        public abstract bool TryGet(uint id, out ReplicatedObject found);

        /// <summary>
        /// Says how an object is moving now. That holds until the next call, which may come on every frame. A client
        /// may move only its own. A server's call for an object that a client moves is a teleport.
        /// </summary>
        /// <exception cref="TickwireException">The position is outside the world, or the object is not
        /// there.</exception>
        public abstract void SetMotion(uint id, MotionState motion);

        /// <summary>
        /// Sets an object's state. Each client that sees it gets the latest, but may miss one in between. A client
        /// needs <see cref="ObjectKind.OwnerSetsState"/>.
        /// </summary>
        public abstract void SetState(uint id, ReadOnlySpan<byte> state);

        /// <summary>The same from a number or a plain struct, for <see cref="ReplicatedObject.GetState"/>.</summary>
        public void SetState<T>(uint id, T state) where T : unmanaged =>
            SetState(id, new ReadOnlySpan<byte>(&state, sizeof(T)));

        internal abstract bool TryGetNext(Instant now, ref uint cursor, out ReplicatedObject found);

        private protected abstract void Receive();

        private protected abstract bool TryPollEvent(tkw_replication_event* news, tkw_action_event* action);

        private protected virtual void Raise(in tkw_replication_event news)
        {
            switch (news.kind)
            {
                case TKW_REPLICATION_EVENT_SPAWNED:
                    Spawned?.Invoke(new(news.subject));
                    break;
                case TKW_REPLICATION_EVENT_DESPAWNED:
                    Despawned?.Invoke(new(news.subject), (DespawnReason)news.despawn_reason);
                    break;
                case TKW_REPLICATION_EVENT_CORRECTED:
                    Corrected?.Invoke(new(news.subject));
                    break;
            }
        }

        /// <summary>Opens the transport last, so that a failure leaves nothing behind.</summary>
        private protected T Open<T>(Func<T> open)
        {
            try
            {
                return open();
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        /// <summary>A connection closes as its events are drained. Nobody hears of them.</summary>
        private protected void SayGoodbye(object transport)
        {
            using var owned = transport as IDisposable;
            var (news, action) = (Sized<tkw_replication_event>(), Sized<tkw_action_event>());
            while (TryPollEvent(&news, &action))
            {
            }
            Flush();
        }
    }
}
