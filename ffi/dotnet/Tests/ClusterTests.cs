using System;
using System.Linq;
using Tickwire.FrameSync;
using static Tickwire.Tests.Assert;
using static Tickwire.Tests.StreamTests;

namespace Tickwire.Tests
{
    internal static class ClusterTests
    {
        public static void EveryTransportEntersByAnyNodeAndOutlivesTheRoomsOwn()
        {
            using var etcd = new EtcdProcess();
            using RelayProcess other = new($"--etcd {etcd.Url}"), home = new($"--etcd {etcd.Url}");
            // This one is given no address but that of the node which will be lost.
            using var founder = new Player($"ws://{home.Tcp}");
            Agree(founder);
            var players = new[]
            {
                founder,
                new Player(other.Udp),
                new Player(other.Udp, new SessionConfig { DirectInputs = true }),
                new Player(other.Udp, joins: true),
                new Player($"tcp://{other.Tcp}"),
                new Player($"ws://{other.Tcp}/path"),
            };
            var sessions = players.Select(it => it.Runner.Session!).ToArray();
            Agree(players);
            Equal($" {home.Udp} {home.Udp} {home.Udp} {home.Tcp} {home.Tcp}",
                string.Join(" ", sessions.Select(it => it.NodeAddress)));
            Equal(0, Allocated(() => _ = sessions[1].NodeAddress));
            void Update() => Array.ForEach(players, it => it.Update());
            Eventually(Update, () => RoomDirectoryTests.List(other.Tcp).Single().Players == players.Length);

            string Seats() => string.Join(" ", sessions.Select(it => it.Seats.First));
            var seats = Seats();
            var lost = sessions.Max(it => it.Frame.Number);
            home.Kill();
            Eventually(Update, () => sessions.All(it => it.ConfirmedFrame.Number > lost + 120));
            Agree(players);
            Equal((other.Tcp, seats), (sessions[0].NodeAddress, Seats()));
            Array.ForEach(players, it => it.Dispose());
        }

        public static void AClientThatCannotFollowIsToldSo()
        {
            using var etcd = new EtcdProcess();
            using RelayProcess other = new($"--etcd {etcd.Url}"), home = new($"--etcd {etcd.Url}");
            using var founder = new Player(home.Udp);
            Eventually(founder.Update, () => founder.Runner.Session!.Seats.First is not null);

            using var unwilling = new Player(other.Udp, new SessionConfig { FollowsCluster = false });
            Eventually(unwilling.Update, () => unwilling.Runner.Session!.Status.Kind == SessionStatusKind.Closed);
            Equal(Refusal.Elsewhere, unwilling.Runner.Session!.Status.Refusal);

            using var socket = new UdpTransport(other.Udp);
            using var unable = new Session(Player.Room());
            Eventually(() => unable.Update(new Tally(), new OneRelay(socket)), () => unable.NodeAddress is not null);
            Says(nameof(IClusterTransport), unable.DescribeStatus());
        }

        public static void AQuickMatchFillsARoomBeforeItMakesAnother()
        {
            using var relay = new RelayProcess();
            var config = new SessionConfig { QuickMatch = true, RoomName = "ranked", LocalSeats = 3 };
            var addresses = new[] { relay.Udp, $"ws://{relay.Tcp}", relay.Udp };
            var players = addresses.Select(it => new Player(it, config)).ToArray();
            Equal(null, players[0].Runner.Session!.RoomName);
            string?[] Names() => players.Select(it => it.Runner.Session!.RoomName).ToArray();
            Eventually(() => Array.ForEach(players, it => it.Update()), () => !Names().Contains(null));
            var listed = RoomDirectoryTests.List(relay.Tcp).Select(it => it.Name).ToArray();
            True(listed.Length == 2 && listed.ToHashSet<string?>().SetEquals(Names()));
            Array.ForEach(players, it => it.Dispose());
        }

        private sealed class OneRelay : ITransport
        {
            private readonly UdpTransport _socket;

            public OneRelay(UdpTransport socket) => _socket = socket;

            public void Send(ReadOnlySpan<byte> packet) => _socket.Send(packet);

            public bool TryReceive(out ReadOnlySpan<byte> packet) => _socket.TryReceive(out packet);
        }
    }
}
