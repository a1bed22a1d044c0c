#nullable enable
using System;
using Tickwire.FrameSync;
using Tickwire.Native;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>
    /// Plays in a room: it can <see cref="Host"/> one, <see cref="Join"/> another player's, or <see cref="Connect"/> to
    /// a dedicated relay. It updates on every frame, and leaves when it is disabled. Draw in <c>LateUpdate</c>.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class SessionRunner : MonoBehaviour
    {
        private IGame? _game;
        private ITransport? _transport;
        private IHostTransport? _nodeTransport;

        /// <summary>Raised before each update. Set the input here.</summary>
        public event Action<Session>? Updating;

        /// <summary>Raised for each of the session's events.</summary>
        public event Action<SessionEvent>? EventReceived;

        /// <summary>
        /// Raised with true when the relay's packets stop, and false when they resume, perhaps from a new host.
        /// </summary>
        public event Action<bool>? RelaySilent;

        /// <summary>Raised with the seat of the player who has taken the room over.</summary>
        public event Action<int>? HostChanged;

        /// <summary>Raised when a change of host has undone the confirmed frames from this one on.</summary>
        public event Action<Frame>? Rewound;

        /// <summary>The session, until <see cref="Disconnect"/>.</summary>
        public Session? Session { get; private set; }

        /// <summary>The session's transport, unless it has a node. Its last error may explain a silent relay.</summary>
        public ITransport? Transport => _transport;

        /// <summary>The session's node, after <see cref="Host"/> or <see cref="Join"/>.</summary>
        public Node? Node { get; private set; }

        /// <summary>Unless 0, it stands in for <see cref="RoomConfig.TickRate"/>.</summary>
        [field: SerializeField]
        public double TickRate { get; set; }

        /// <summary>If set, it turns <see cref="RoomConfig.WaitForLate"/> on.</summary>
        [field: SerializeField]
        public bool WaitForLate { get; set; }

        /// <summary>Unless 0, it stands in for <see cref="SessionConfig.MaxInputDelay"/>.</summary>
        [field: SerializeField]
        public int MaxInputDelay { get; set; }

        /// <summary>
        /// If set, it turns <see cref="SessionConfig.DirectInputs"/> on. Other players who do so learn
        /// this one's address.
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

        /// <summary>The interpolation factor for drawing between the last two frames, from 0 to 1.</summary>
        public Fixed Blend => Session is { IsDisposed: false } session ? session.GetBlend(Clock()) : Fixed.One;

        /// <summary>How far a join or a reload has got, from 0 to 1.</summary>
        public Fixed JoinProgress => Session is { IsDisposed: false } session ? session.JoinProgress : Fixed.Zero;

        /// <summary>
        /// Hosts a new room on UDP at "HOST:PORT", such as "0.0.0.0:7777", and plays in it. Those who
        /// <see cref="Join"/> play on if this player leaves or crashes. It gives the address at which this machine
        /// reaches the room.
        /// </summary>
        public string Host(string address, IGame game, RoomConfig room) => Host(address, game, room, new NodeConfig());

        /// <summary>The same, with settings such as a key.</summary>
        public string Host(string address, IGame game, RoomConfig room, NodeConfig config)
        {
            config = Interop.NotNull(config, nameof(config)).Copy();
            config.Session = Override(config.Session);
            // The earlier room may hold the port.
            Disconnect();
            var socket = new UdpHostTransport(address);
            RunNode(socket, null, game, room, config);
            return socket.OwnEndPoint.ToString();
        }

        /// <summary>
        /// Joins the room at "HOST:PORT" over UDP, and survives the loss of its host: it follows the new host, or
        /// becomes that. The other players learn this one's address. Only a dedicated relay has a tcp://, ws:// or
        /// wss:// address, so with one of those it does as <see cref="Connect"/> does.
        /// </summary>
        public void Join(string address, IGame game, RoomConfig room) => Join(address, game, room, new NodeConfig());

        /// <summary>The same, with settings such as a key.</summary>
        public void Join(string address, IGame game, RoomConfig room, NodeConfig config)
        {
            config = Interop.NotNull(config, nameof(config)).Copy();
            if (StreamAddress.Scheme(address) is "" or "udp")
            {
                config.Session = Override(config.Session, ref address);
                RunNode(UdpHostTransport.ToJoin(address, out var host), host, game, room, config);
            }
            else
            {
                Connect(address, game, room, config.Session);
            }
        }

        /// <summary>
        /// Joins the dedicated relay at "HOST:PORT" over UDP, or at a tcp://, ws:// or wss:// address. A WebGL build
        /// needs one of the last two. "KEY@" before the host pins the relay's public key, here and in
        /// <see cref="Join"/>.
        /// </summary>
        public void Connect(string address, IGame game, RoomConfig room) =>
            Connect(address, game, room, new SessionConfig());

        /// <summary>The same, with settings such as the room's name.</summary>
        public void Connect(string address, IGame game, RoomConfig room, SessionConfig config)
        {
            var session = new Session(Override(room, TickRate, WaitForLate), Override(config, ref address));
            IClientTransport? socket = null;
            try
            {
                Run(session, game, socket = Transports.Connect(address));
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
            _ = transport ?? throw new ArgumentNullException(nameof(transport));
            Begin(session, game);
            _transport = transport;
        }

        /// <summary>The same for a node.</summary>
        public void Run(Node node, IGame game, IHostTransport transport)
        {
            _ = node ?? throw new ArgumentNullException(nameof(node));
            _ = transport ?? throw new ArgumentNullException(nameof(transport));
            Begin(node.Session, game);
            (Node, _nodeTransport) = (node, transport);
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
        /// Lets the session go with <see cref="Session.Abandon"/>. To be sure that the relay is notified, or that a
        /// host hands over, call <see cref="Session.Leave"/> and wait for <see cref="SessionStatusKind.Closed"/> first.
        /// </summary>
        public void Disconnect()
        {
            using var session = Session;
            using var node = Node;
            using var owned = _transport as IDisposable ?? _nodeTransport as IDisposable;
            HiddenTab.Tick -= UpdateHidden;
            var (transport, nodeTransport) = (_transport, _nodeTransport);
            (Session, Node, _game, _transport, _nodeTransport) = (null, null, null, null, null);
            if (session is { IsDisposed: false } && transport is not null)
            {
                session.Abandon(Clock(), transport);
            }
            else if (node is { IsDisposed: false } && nodeTransport is not null)
            {
                node.Abandon(Clock(), nodeTransport);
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

        private SessionConfig Override(SessionConfig config)
        {
            config = Interop.NotNull(config, nameof(config)).Copy();
            config.MaxInputDelay = MaxInputDelay != 0 ? MaxInputDelay : config.MaxInputDelay;
            config.DirectInputs |= DirectInputs;
            return config;
        }

        private SessionConfig Override(SessionConfig config, ref string address)
        {
            config = Override(config);
            config.RelayKey = ServerPublicKey.TakeFrom(ref address, config.RelayKey);
            return config;
        }

        private void RunNode(UdpHostTransport socket, PeerAddress? host, IGame game, RoomConfig room, NodeConfig config)
        {
            Node? node = null;
            try
            {
                Run(node = new Node(Override(room, TickRate, WaitForLate), host, config), game, socket);
            }
            catch
            {
                node?.Dispose();
                socket.Dispose();
                throw;
            }
        }

        private void Begin(Session session, IGame game)
        {
            _ = game ?? throw new ArgumentNullException(nameof(game));
            Disconnect();
            (Session, _game) = (session, game);
            // A game that stops when its window loses the focus would time out.
            Application.runInBackground = true;
            HiddenTab.Tick += UpdateHidden;
        }

        private void UpdateHidden()
        {
            if (isActiveAndEnabled)
            {
                Update();
            }
        }

        private void Update()
        {
            if (Session is not { IsDisposed: false } session || _game is not { } game)
            {
                return;
            }
            // Any handler may disconnect.
            Updating?.Invoke(session);
            if (!session.IsDisposed && _transport is { } transport)
            {
                session.Update(Clock, game, transport, Recording);
            }
            else if (!session.IsDisposed && _nodeTransport is { } nodeTransport)
            {
                Node?.Update(Clock, game, nodeTransport, Recording);
            }
            while (!session.IsDisposed && session.TryPollEvent(out var news))
            {
                Raise(news);
            }
        }

        private void Raise(SessionEvent news)
        {
            EventReceived?.Invoke(news);
            switch (news.Kind)
            {
                case SessionEventKind.RelaySilent or SessionEventKind.RelayBack:
                    RelaySilent?.Invoke(news.Kind == SessionEventKind.RelaySilent);
                    break;
                case SessionEventKind.HostChanged:
                    HostChanged?.Invoke(news.Seat);
                    break;
                case SessionEventKind.Rewound:
                    Rewound?.Invoke(news.Frame);
                    break;
            }
        }

        // Unity calls this before the object is destroyed, and before scripts are reloaded.
        private void OnDisable() => Disconnect();

        // One that was never enabled gets only this.
        private void OnDestroy() => Disconnect();
    }
}
