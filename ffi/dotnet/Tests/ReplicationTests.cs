using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net.Sockets;
using Manual;
using Tickwire.Actions;
using Tickwire.Replication;
using static Tickwire.StateSync.MotionState;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class ReplicationTests
    {
        public static void TheManualsGameTakesAtMostFiftyLines()
        {
            using var page = new StreamReader(typeof(Arena).Assembly.GetManifestResourceStream("csharp.md"));
            var block = page.ReadToEnd().Split("## State sync")[1].Split("```")[1];
            Says("class Arena", block);
            // Every line counts, even a blank one. The first is the fence's.
            True(block.Count(it => it == '\n') - 1 <= 50);
        }

        public static void EightPlayTheManualsGameAtAPingOf100WithLoss()
        {
            var host = new Arena("127.0.0.1:0", hosts: true);
            var (server, time, players) = (host.Server!, new VirtualTime(), new List<Arena> { host });
            using var proxy = new LossyProxy(server.OwnAddress);
            var (walk, hits, corrections) = (Vec3.Zero, new List<uint>(), 0);
            server.Clock = host.Client.Clock = time.Read;
            server.Hit += (shot, _) => hits.Add(shot.Owner);
            server.Corrected += _ => corrections++;
            time.Frame = () =>
            {
                players.ForEach(player => player.Update(walk, null));
                proxy.Update(time.Now);
            };
            void Join()
            {
                players.Add(new Arena(proxy.Address, hosts: false));
                players[^1].Client.Clock = time.Read;
            }
            void AllSee(int wizards) => time.Until(() => players.All(it =>
                All(it.Client, Arena.Wizard).Count == wizards && All(it.Client, Arena.Boar).Count > 10));
            void Cast(Arena player)
            {
                var from = All(player.Client, Arena.Wizard).Single(it => it.Owner == player.Client.Id).Motion.Position;
                var boars = All(player.Client, Arena.Boar).Select(it => it.Motion.Position - from);
                player.Update(walk, boars.OrderBy(it => it.Length).First());
            }
            bool Agrees(Arena player) => All(player.Client).All(it => server.TryGet(it.Id, out var truth)
                && it.GetState<int>() == truth.GetState<int>()
                && Vec3.IsWithin(it.Motion.Position, truth.Motion.Position, Fixed.Half));
            int Burns(Arena player) => All(player.Client).Sum(it => it.GetState<int>());

            Enumerable.Range(0, 6).ToList().ForEach(_ => Join());
            AllSee(wizards: 7);
            walk = new Vec3(1, 0, 0);
            time.Until(() => All(server, Arena.Wizard).All(it => it.Motion.Position.X > 100));
            walk = Vec3.Zero;
            players.ForEach(Cast);
            time.Until(() => hits.Count == 7);

            Join();
            AllSee(wizards: 8);
            time.Until(() => Burns(players[7]) == 7);
            Cast(players[7]);
            time.Until(() => players.All(it => Agrees(it) && Burns(it) == 8));
            Equal((8, 0, 200), (hits.Distinct().Count(), corrections, All(server, Arena.Boar).Count));
            True(players.All(it => All(it.Client, Arena.Boar).Count < 20) && proxy.Lost > 100);
            True(players.Skip(1).All(it => it.Client.Actions.Clock.BestRoundTrip.TotalMilliseconds >= 100));

            players[3].Dispose();
            players.RemoveAt(3);
            AllSee(wizards: 7);
            players.ForEach(player => player.Dispose());
        }

        public static void ActionsTicketsOwnersAndGoodbyesWork()
        {
            var rules = Rules();
            rules.Actions = new ActionRules(0, new ActionKind(ActionPolicy.Verify, TimeSpan.Zero));
            var config = new ReplicationClientConfig { Actions = { Ticket = Encode("ann") } };
            using var server = new ReplicationServer(rules, "127.0.0.1:0");
            using var client = new ReplicationClient(rules, server.OwnAddress, config);
            var (time, log) = (new VirtualTime(), new List<string>());
            server.Clock = client.Clock = time.Read;
            time.Frame = (Action)server.Update + client.Update;
            void Await(string line) => time.Until(() => log.Remove(line));
            server.Applied += it =>
            {
                log.Add(Decode(it.CopyTicketTo(new byte[3])));
                server.Actions.Admit(it.Id);
            };
            server.ActionReceived += news =>
            {
                if (news.Kind == ActionEventKind.Request)
                {
                    server.Actions.Accept(server.Now, news.Client);
                }
            };
            server.Entered += (one, other) => log.Add("entered");
            server.Exited += (one, other) => log.Add("exited");
            server.Left += (_, reason) => log.Add($"left {reason}");
            client.Connected += _ => log.Add("connected");
            client.ActionReceived += news => log.Add($"{news.Kind} {Decode(news.Bytes)}");
            client.Spawned += it => log.Add($"spawned {it.Id}");
            client.Changed += it => log.Add($"changed {it.Owner == client.Id}");
            client.Corrected += it => log.Add($"put at {it.Motion.Position}");
            client.Despawned += (it, reason) => log.Add($"{reason} {it.Id}");
            Await("ann");
            Await("connected");
            client.Actions.Act(client.Now, 0, Encode("hi"));
            Await("Start hi");
            Fails(ErrorCode.Lent, () => client.Actions.TryPollEvent(client.Now, out _));

            var (me, crate, rock) = (client.Id!.Value, server.Spawn(0, Rest), server.Spawn(0, Rest));
            Await("entered");
            Await($"spawned {rock}");
            server.SetVisible(me, rock, false);
            Await($"OutOfView {rock}");
            server.SetOwner(crate, me);
            server.SetFocus(me, crate);
            Await("changed True");
            server.Teleport(crate, Moving(new Vec3(9, 0, 0), Vec3.Zero));
            Await("exited");
            Await("put at (9, 0, 0)");
            client.SetState(crate, stackalloc byte[] { 1, 2 });
            time.Until(() => server.TryGet(crate, out var it) && it.GetState<long>() == 0x201);
            Fails(ErrorCode.OutOfWorld, () => client.SetMotion(crate, Moving(new Vec3(3, 0, 48), Vec3.Zero)));
            True(client.NextDeadline < Instant.Never && server.NextDeadline < Instant.Never);
            Action draw = () =>
            {
                client.Update();
                foreach (var it in client.Objects)
                {
                    client.SetMotion(it.Id, it.Motion);
                }
            };
            draw();
            log.Clear();
            time.Frame = server.Update;
            Equal(0, Allocated(draw));
            time.Frame += client.Update;
            server.Despawn(crate);
            Await($"Ended {crate}");

            time.Frame = server.Update;
            client.Dispose();
            Await("left Quit");
            True(client.Actions.IsDisposed);
        }

        public static void AServerThatStopsTellsItsClientsAndFreesItsPort()
        {
            var server = new ReplicationServer(Rules(), "127.0.0.1:0");
            var (address, time, closed) = (server.OwnAddress, new VirtualTime(), default(ActionCloseReason?));
            Throws<SocketException>(() => _ = new ReplicationServer(Rules(), address));
            using var client = new ReplicationClient(Rules(), address);
            server.Clock = client.Clock = time.Read;
            client.Connected += _ => server.Dispose();
            client.Closed += reason => closed = reason;
            time.Frame = () => (server.IsDisposed ? client.Update : (Action)server.Update + client.Update)();
            time.Until(() => closed is not null);
            Equal(ActionCloseReason.Stopped, closed);
            new ReplicationServer(Rules(), address).Dispose();
            Says("view_objects", Fails(ErrorCode.Config,
                () => _ = new ReplicationServer(Rules(), address, new() { ViewObjects = 0 })));
        }

        public static void AKeyInTheAddressIsPinned()
        {
            using var server = new ReplicationServer(Rules(), "127.0.0.1:0");
            var (time, config) = (new VirtualTime(), new ReplicationClientConfig());
            ActionCloseReason? closed = null;
            ReplicationClient Pin(ServerPublicKey key) => new(Rules(), $"{key}@{server.OwnAddress}", config);
            using ReplicationClient right = Pin(server.Actions.PublicKey),
                wrong = Pin(ServerPrivateKey.Generate().PublicKey);
            server.Clock = right.Clock = wrong.Clock = time.Read;
            wrong.Closed += reason => closed = reason;
            time.Frame = (Action)server.Update + right.Update + wrong.Update;
            time.Until(() => right.Id is not null && closed is not null);
            Equal(ActionCloseReason.ServerKey, closed);

            config.Actions.ServerKey = ServerPrivateKey.Generate().PublicKey;
            Says("already pinned", Throws<FormatException>(() => Pin(server.Actions.PublicKey)).Message);
        }

        internal static List<ReplicatedObject> All(ReplicationPeer peer, int? kind = null) =>
            peer.Objects.Where(it => it.Kind == (kind ?? it.Kind)).ToList();

        private static ReplicationRules Rules() =>
            new(gameId: 1, new Vec3(100, 100, 0), new ObjectKind(topSpeed: 5, radius: 1) { OwnerSetsState = true });
    }

    /// <summary>A clock that moves 10 ms with each frame, from the real time at which it was made.</summary>
    internal sealed class VirtualTime
    {
        public Instant Now { get; private set; } = Instant.Now;

        public Action Frame { get; set; } = () => { };

        public Instant Read() => Now;

        public void Until(Func<bool> condition, [System.Runtime.CompilerServices.CallerLineNumber] int line = 0)
        {
            for (var frames = 0; !condition(); frames++)
            {
                True(frames < 6000, line);
                Now += TimeSpan.FromMilliseconds(10);
                Frame();
            }
        }
    }
}
