using System;
using System.Linq;
using System.Threading.Tasks;
using Manual;
using Tickwire.FrameSync;
using Tickwire.Unity;
using UnityEngine;
using static Tickwire.Tests.Assert;
using static Tickwire.Tests.UnityTests;

namespace Tickwire.Tests
{
    /// <summary>Runs the classes that the build takes from the manual's pages.</summary>
    internal static class ManualTests
    {
        public static void EveryExampleIsRunHere()
        {
            var examples = typeof(Race).Assembly.GetTypes().Where(it => it is { Namespace: "Manual", IsNested: false });
            var names = examples.Select(it => it.Name).OrderBy(name => name);
            Equal("Arena Backend Friends Matchmaker Player Race TugOfWar", string.Join(" ", names));
        }

        public static void StrangersFindALobbyOnASharedRelayAndFinishAMatch()
        {
            using var relay = new RelayProcess();
            var room = Matchmaker.ChooseRoomAsync(relay.Tcp).Result;
            using var first = new Player(relay.Udp, room);
            Eventually(first.Update, () => first.Session.Roster.Ready.Count == 1);
            Equal(room, Matchmaker.ChooseRoomAsync(relay.Tcp).Result);

            using var second = new Player(relay.Udp, room);
            Eventually((Action)first.Update + second.Update, () => first.IsDone && second.IsDone);
            True(first.Result is not null && first.Result == second.Result && first.Session.Frame.Number >= 20);
        }

        public static void ABackendLetsAPlayerIn()
        {
            var backend = new Backend();
            using var network = new Network(Race.Rules(), backend.RelaySettings("lake"));
            network.Relay.SetUnixTime(network.Now, DateTimeOffset.UtcNow);
            var player = network.Join(new SessionConfig { Token = backend.Invite("lake", "ann") }, new Race());
            network.RunUntil(() => player.Is(SessionStatusKind.Lobby));
        }

        public static void APlayerHostsAMatch()
        {
            using var socket = new UdpHostTransport("127.0.0.1:0");
            var host = Task.Run(() => Friends.Host(socket));
            var guest = Task.Run(() => Friends.Join(socket.OwnEndPoint.ToString()));
            Eventually(() => { }, () => guest.IsCompleted && host.IsCompleted);
            True(guest.Result is not null && host.Result is not null);
        }

        public static void TheUnityGameHostsItselfAndPullsTheRope()
        {
            var holder = new GameObject();
            var (runner, game) = (holder.AddComponent<SessionRunner>(), holder.AddComponent<TugOfWar>());
            (game.Address, game.Hosts) = ("127.0.0.1:0", true);
            Message(game, "Start")();
            var frame = Message(runner, "Update") + Message(game, "LateUpdate");
            Eventually(frame, () => holder.transform.position.x > 0.25);
            runner.Disconnect();
        }

        public static void TheGamesSaveAllTheirState()
        {
            var games = new IGame[] { new Race(), new GameObject().AddComponent<TugOfWar>() };
            foreach (var game in games)
            {
                using var test = new SyncTest(Race.Rules(), seed: 1);
                test.SetInput(seat: 1, new byte[] { 1 });
                True(Enumerable.Range(0, 10).All(frame => test.TryStep(game, out _)));
            }
        }
    }
}
