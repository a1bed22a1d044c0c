using System;
using System.Collections.Generic;
using Planes;
using Tickwire.FrameSync;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    /// <summary>A relay and its players on virtual time, with 30 ms of lag and 5% loss each way.</summary>
    internal sealed class Network : IHostTransport, IDisposable
    {
        private readonly Queue<(Instant Due, byte[] Packet, uint Link)> _toRelay = new();
        private readonly RoomConfig _room;
        private Rng _rng = new(1);

        public Network(RoomConfig? room = null, RelayConfig? config = null)
        {
            _room = room ?? Dogfight.Room();
            Relay = new Relay(_room, config ?? new RelayConfig(), Seed(0));
        }

        public Relay Relay { get; }

        public Instant Now { get; private set; } = Ms(1000);

        public List<Player> Players { get; } = new();

        /// <summary>Stands in for the relay's own way of taking a packet.</summary>
        public Action<byte[], PeerAddress>? Screen { get; set; }

        public Player Join(SessionConfig? config = null, IGame? game = null)
        {
            var link = (uint)Players.Count;
            var session = new Session(_room, config ?? new SessionConfig(), Seed(link + 1));
            Players.Add(new Player(this, link, session, game ?? new Dogfight()));
            return Players[^1];
        }

        public void Run(int seconds)
        {
            var end = Now + TimeSpan.FromSeconds(seconds);
            RunUntil(() => Now >= end);
        }

        public void RunUntil(Func<bool> condition)
        {
            for (var turn = 0; !condition(); turn++)
            {
                True(turn < 20_000);
                Now += TimeSpan.FromMilliseconds(10);
                while (Screen is not null && TryReceive(out var packet, out var from))
                {
                    Screen(packet.ToArray(), from);
                }
                Relay.Update(Now, this);
                Players.ForEach(player => player.Update());
            }
        }

        public void Send(ReadOnlySpan<byte> packet, PeerAddress peer) =>
            Post(Players[(int)peer.Link!].Inbox, packet, 0);

        public bool TryReceive(out ReadOnlySpan<byte> packet, out PeerAddress peer)
        {
            var found = Take(_toRelay, out packet, out var link);
            peer = PeerAddress.FromLink(link);
            return found;
        }

        public void Dispose()
        {
            Relay.Dispose();
            Players.ForEach(player => player.Session.Dispose());
        }

        private void Post(Queue<(Instant, byte[], uint)> queue, ReadOnlySpan<byte> packet, uint link)
        {
            if (_rng.Next(20) > 0)
            {
                queue.Enqueue((Now + TimeSpan.FromMilliseconds(30), packet.ToArray(), link));
            }
        }

        private bool Take(Queue<(Instant Due, byte[] Packet, uint Link)> queue, out ReadOnlySpan<byte> packet,
            out uint link)
        {
            var found = queue.TryPeek(out var next) && next.Due <= Now && queue.TryDequeue(out _);
            packet = next.Packet;
            link = next.Link;
            return found;
        }

        public sealed class Player : ITransport
        {
            private readonly Network _network;
            private readonly uint _link;

            public Player(Network network, uint link, Session session, IGame game) =>
                (_network, _link, Session, Game) = (network, link, session, game);

            public Session Session { get; }

            public IGame Game { get; }

            public ReplayWriter? Recording { get; set; }

            public Queue<(Instant, byte[], uint)> Inbox { get; } = new();

            public List<SessionEvent> Events { get; } = new();

            public bool Is(SessionStatusKind phase) => Session.Status.Kind == phase;

            public void Update()
            {
                if (Session.IsDisposed)
                {
                    return;
                }
                if (Game is Dogfight game && Session.Seats.First is { } seat)
                {
                    Dogfight.Press(Session, Bot.Fly(game.World, seat));
                }
                Session.Update(_network.Now, Game, this, Recording);
                while (Session.TryPollEvent(out var news))
                {
                    Events.Add(news);
                }
            }

            public void Send(ReadOnlySpan<byte> packet) => _network.Post(_network._toRelay, packet, _link);

            public bool TryReceive(out ReadOnlySpan<byte> packet) => _network.Take(Inbox, out packet, out _);
        }
    }
}
