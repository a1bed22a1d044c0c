using System;
using System.Linq;
using System.Reflection;
using Planes;
using Tickwire.FrameSync;
using Tickwire.StateSync;
using Tickwire.Unity;
using UnityEngine;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class UnityTests
    {
        private const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Instance;

        public static void TheSampleAllocatesNothingInSteadyPlay()
        {
            using var relay = new LoopbackRelay();
            var (sample, runner) = StartSample(relay);
            // The rival is a bot, so that there are rollbacks.
            var (rival, game) = (new GameObject().AddComponent<SessionRunner>(), new Dogfight());
            rival.Clock = () => relay.Now;
            rival.Updating += session => Steer(session, game);
            rival.Connect(relay.Address, game, Dogfight.Room());
            var frame = Message(runner, "Update") + Message(sample, "LateUpdate") + Message(rival, "Update");
            var session = runner.Session!;
            relay.RunUntil(frame, () => session.Frame.Number > 300);

            var (bytes, before, checkpoints) = (0L, session.Stats, 0);
            runner.EventReceived += news => checkpoints += news.Kind == SessionEventKind.Agreed ? 1 : 0;
            relay.RunUntil(() => bytes += Allocated(frame), () => session.Frame.Number > 1500);
            Equal(0, bytes);
            True(session.Stats.Rollbacks > before.Rollbacks && checkpoints >= 25 && session.Stats.Resyncs == 0);
            runner.Disconnect();
            rival.Disconnect();
        }

        public static void TheSampleDrawsItsPlaneAndLeavesWhenDisabled()
        {
            using var relay = new LoopbackRelay();
            var (sample, runner) = StartSample(relay);
            var session = runner.Session!;
            var shapes = Enumerable.Range(0, sample.transform.childCount).Select(sample.transform.GetChild).ToArray();
            int Shown() => shapes.Count(shape => shape.gameObject.activeSelf);
            var frame = Message(runner, "Update") + Message(sample, "LateUpdate");
            frame();
            Equal(0, Shown());
            // The stand-in holds Space, so there are bullets too.
            relay.RunUntil(frame, () => Shown() == 4);
            True(shapes[0].gameObject.activeSelf && shapes[0].position.x > 0 && Application.runInBackground);

            Message(runner, "OnDisable")();
            True(session.IsDisposed && runner.Session is null);
            var news = default(RelayEvent);
            relay.RunUntil(frame, () => relay.Relay.TryPollEvent(out news) && news.Kind == RelayEventKind.Left);
            Equal(LeaveReason.Quit, news.LeaveReason);
        }

        public static void RunnersTakeTheirSettingsOpenADirectPathAndPlayARematch()
        {
            var (room, config, now) = (Tally.Room(), new SessionConfig(), Ms(1000));
            (room.Mode, room.MinPlayers) = (RoomMode.Match, 3);
            var host = new GameObject().AddComponent<RelayRunner>();
            (host.TickRate, host.WaitForLate, host.Clock) = (59.94, true, () => now);
            var (address, frame, game) = (host.Listen("127.0.0.1:0", room), Message(host, "Update"), new Tally());
            var runners = Enumerable.Range(0, 3).Select(_ => new GameObject().AddComponent<SessionRunner>()).ToArray();
            foreach (var runner in runners)
            {
                (runner.TickRate, runner.MaxInputDelay, runner.Clock) = (59.94, 1, () => now);
                runner.DirectInputs = runner != runners[2];
                config.PredictionBudget = 0;
                runner.Connect(address, runner == runners[0] ? game : new Tally(), room, config);
                frame += Message(runner, "Update");
            }
            var sessions = runners.Select(runner => runner.Session!).ToArray();
            frame += () => now += TimeSpan.FromMilliseconds(8);
            void Until(Func<bool> condition) => Eventually(frame, condition);
            void UntilAll(SessionStatusKind kind) => Until(() => sessions.All(session => session.Status.Kind == kind));
            bool IsDirect(int from, int to) =>
                sessions[from].TryGetSeatStats(sessions[to].Seats.First!.Value, out var stats)
                && stats.DirectRoundTrip is not null;

            Equal(Fixed.Zero, runners[0].JoinProgress);
            UntilAll(SessionStatusKind.Lobby);
            runners[0].Rematch();
            Array.ForEach(sessions, session => session.SetReady(true));
            Until(() => IsDirect(0, 1) && IsDirect(1, 0) && sessions[0].Frame.Number > 120);
            True(!IsDirect(0, 2) && !IsDirect(2, 0) && !config.DirectInputs && room.TickRate == 20);
            Equal((Fixed.One, 1u), (runners[0].JoinProgress, sessions[0].Stats.InputDelay));
            Near(59.94, game.TickRate, 1e-9);

            var rematches = 0;
            host.EventReceived += news => rematches += news.Kind == RelayEventKind.Rematch ? 1 : 0;
            host.Relay!.End();
            UntilAll(SessionStatusKind.Ended);
            Array.ForEach(runners, runner => runner.Rematch());
            UntilAll(SessionStatusKind.Lobby);
            Equal(1, rematches);
            Array.ForEach(runners, runner => runner.Disconnect());
            host.ShutDown();
        }

        public static void AHandlerMayDisconnect()
        {
            using var relay = new LoopbackRelay();
            var runner = StartSample(relay).Runner;
            runner.EventReceived += _ => runner.Disconnect();
            relay.RunUntil(Message(runner, "Update"), () => runner.Session is null);
            Throws<FormatException>(() => runner.Connect("no port", new Dogfight(), Dogfight.Room()));
            Equal(null, runner.Session);
        }

        public static void AHostReusesItsPortAndTellsItsPlayersWhenDisabled()
        {
            var holder = new GameObject();
            var (host, guest) = (holder.AddComponent<RelayRunner>(), holder.AddComponent<SessionRunner>());
            var address = host.Listen("127.0.0.1:0", Dogfight.Room());
            Equal(address, host.Listen(address, Dogfight.Room()));
            var joins = 0;
            host.EventReceived += news => joins += news.Kind == RelayEventKind.Joined ? 1 : 0;
            guest.Connect(address, new Dogfight(), Dogfight.Room());
            var frame = Message(host, "Update") + Message(guest, "Update");
            Eventually(frame, () => joins == 1);

            Message(host, "OnDisable")();
            Eventually(frame, () => guest.Session!.Status.Kind == SessionStatusKind.Closed);
            Equal((null, CloseReason.RelayStopped), (host.Relay, guest.Session!.Status.CloseReason));
            Message(guest, "OnDestroy")();
            Equal(null, guest.Session);
        }

        public static void ATransformGlidesOntoANewPathAndReportsTheEnd()
        {
            using var table = new ReplicaTable(new PduFormat(), new ReplicaTableConfig(replicas: 4));
            var follower = new GameObject().AddComponent<ReplicaTransform>();
            var (now, vanished, draw) = (Ms(1000), 0, Message(follower, "LateUpdate"));
            follower.Vanished += _ => vanished++;
            follower.Follow(table, id: 9, () => now);
            void Move(Fixed y) => table.HandlePdu(now, owner: 1, new Pdu
            {
                Id = 9,
                Time = now,
                Model = MotionModel.Rpw,
                Motion = MotionState.Flat(new Vec2(5, y), Vec2.Zero).Facing(Angle.QuarterTurn),
            });
            Move(y: 0);
            draw();
            Near(5, follower.transform.position.x, 0.01);
            Near(Math.Sqrt(0.5), follower.transform.rotation.z, 0.01);

            now = Ms(2000);
            Move(y: 2);
            now = Ms(2100);
            Equal(0, Allocated(draw));
            Near(1, follower.transform.position.y, 0.5);
            table.Dispose();
            draw();
            draw();
            Equal(1, vanished);
        }

        public static void ConversionsKeepTheAxes()
        {
            Equal(new Vec3(1, -2, Fixed.Half), new Vector3(1, -2, 0.5f).ToVec3());
            var turn = Quat.FromEuler(Angle.FromDegrees(10), Angle.FromDegrees(20), Angle.FromDegrees(30));
            Near(0, (double)turn.ToQuaternion().ToQuat().AngleTo(turn).Degrees, 0.01);
            Equal(Quat.Identity, Quaternion.identity.ToQuat());
        }

        private static void Steer(Session session, Dogfight game)
        {
            if (session.Seats.First is { } seat)
            {
                Dogfight.Press(session, Bot.Fly(game.World, seat));
            }
        }

        private static (PlanesGame Sample, SessionRunner Runner) StartSample(LoopbackRelay relay)
        {
            var holder = new GameObject();
            var (runner, sample) = (holder.AddComponent<SessionRunner>(), holder.AddComponent<PlanesGame>());
            runner.Clock = () => relay.Now;
            typeof(PlanesGame).GetField("_address", Private).SetValue(sample, relay.Address);
            Message(sample, "Awake")();
            Message(sample, "Start")();
            return (sample, runner);
        }

        internal static Action Message(MonoBehaviour target, string name) =>
            (Action)target.GetType().GetMethod(name, Private).CreateDelegate(typeof(Action), target);
    }
}
