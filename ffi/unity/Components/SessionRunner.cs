#nullable enable
using System;
using Tickwire.FrameSync;
using Tickwire.Native;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>
    /// Updates a <see cref="FrameSync.Session"/> on every frame, and leaves the room when it is disabled. Draw in
    /// <c>LateUpdate</c>.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class SessionRunner : MonoBehaviour
    {
        private IGame? _game;
        private ITransport? _transport;

        /// <summary>Raised before each update. Set the input here.</summary>
        public event Action<Session>? Updating;

        /// <summary>Raised for each piece of the session's news.</summary>
        public event Action<SessionEvent>? EventReceived;

        /// <summary>The session, from <see cref="Run"/> until <see cref="Disconnect"/>.</summary>
        public Session? Session { get; private set; }

        /// <summary>Unless 0, <see cref="Connect"/> takes this for <see cref="RoomConfig.TickRate"/>.</summary>
        [field: SerializeField]
        public double TickRate { get; set; }

        /// <summary>If set, <see cref="Connect"/> turns <see cref="RoomConfig.WaitForLate"/> on.</summary>
        [field: SerializeField]
        public bool WaitForLate { get; set; }

        /// <summary>Unless 0, <see cref="Connect"/> takes this for <see cref="SessionConfig.MaxInputDelay"/>.</summary>
        [field: SerializeField]
        public int MaxInputDelay { get; set; }

        /// <summary>
        /// If set, <see cref="Connect"/> turns <see cref="SessionConfig.DirectInputs"/> on. Other players who do so
        /// learn this one's address.
        /// </summary>
        [field: SerializeField]
        public bool DirectInputs { get; set; }

        /// <summary>Gives the time. The default runs on whatever the time scale is.</summary>
        public Func<Instant> Clock { get; set; } = () => Instant.Now;

        /// <summary>
        /// Where the game is recorded, if <see cref="SessionConfig.Record"/> is set. It stays the caller's to complete.
        /// For rematches, make it with <see cref="ReplayWriter.ForEachMatch"/>.
        /// </summary>
        public ReplayWriter? Recording { get; set; }

        /// <summary>Where to draw between the last two frames, from 0 to 1.</summary>
        public Fixed Blend => Session is { IsDisposed: false } session ? session.GetBlend(Clock()) : Fixed.One;

        /// <summary>How far a join or a reload has got, from 0 to 1.</summary>
        public Fixed JoinProgress => Session is { IsDisposed: false } session ? session.JoinProgress : Fixed.Zero;

        /// <summary>Joins the relay at "HOST:PORT" over UDP.</summary>
        public void Connect(string address, IGame game, RoomConfig room) =>
            Connect(address, game, room, new SessionConfig());

        /// <summary>The same, with settings such as the room's name.</summary>
        public void Connect(string address, IGame game, RoomConfig room, SessionConfig config)
        {
            config = Interop.NotNull(config, nameof(config)).Copy();
            config.MaxInputDelay = MaxInputDelay != 0 ? MaxInputDelay : config.MaxInputDelay;
            config.DirectInputs |= DirectInputs;
            var session = new Session(Override(room, TickRate, WaitForLate), config);
            UdpTransport? socket = null;
            try
            {
                Run(session, game, socket = new UdpTransport(address));
            }
            catch
            {
                socket?.Dispose();
                session.Dispose();
                throw;
            }
        }

        /// <summary>
        /// Runs a session over any transport, in place of an earlier one. The runner disposes of both.
        /// </summary>
        public void Run(Session session, IGame game, ITransport transport)
        {
            _ = session ?? throw new ArgumentNullException(nameof(session));
            _ = game ?? throw new ArgumentNullException(nameof(game));
            _ = transport ?? throw new ArgumentNullException(nameof(transport));
            Disconnect();
            (Session, _game, _transport) = (session, game, transport);
            // A game that stops when its window loses the focus would time out.
            Application.runInBackground = true;
        }

        /// <summary>
        /// Asks for a <see cref="Session.Rematch"/> if a match has ended, and otherwise does nothing, so that a button
        /// can call it.
        /// </summary>
        public void Rematch()
        {
            if (Session is { IsDisposed: false, Status: { Kind: SessionStatusKind.Ended } } session)
            {
                session.Rematch();
            }
        }

        /// <summary>
        /// Lets the session go with <see cref="Session.Abandon"/>. To be sure that the relay hears of it, call
        /// <see cref="Session.Leave"/> and wait for <see cref="SessionStatusKind.Closed"/> first.
        /// </summary>
        public void Disconnect()
        {
            using var session = Session;
            using var owned = _transport as IDisposable;
            var transport = _transport;
            (Session, _game, _transport) = (null, null, null);
            if (session is { IsDisposed: false } && transport is not null)
            {
                session.Abandon(Clock(), transport);
            }
        }

        /// <summary>A copy of a room, with the settings that a runner has changed.</summary>
        internal static RoomConfig Override(RoomConfig room, double tickRate, bool waitForLate)
        {
            room = Interop.NotNull(room, nameof(room)).Copy();
            if (tickRate != 0)
            {
                room.TickRate = tickRate;
            }
            room.WaitForLate |= waitForLate;
            return room;
        }

        private void Update()
        {
            if (Session is not { IsDisposed: false } session || _game is not { } game
                || _transport is not { } transport)
            {
                return;
            }
            // Any handler may disconnect.
            Updating?.Invoke(session);
            if (!session.IsDisposed)
            {
                session.Update(Clock, game, transport, Recording);
            }
            while (!session.IsDisposed && session.TryPollEvent(out var news))
            {
                EventReceived?.Invoke(news);
            }
        }

        // Unity calls this before the object is destroyed, and before scripts are reloaded.
        private void OnDisable() => Disconnect();

        // One that was never enabled gets only this.
        private void OnDestroy() => Disconnect();
    }
}
