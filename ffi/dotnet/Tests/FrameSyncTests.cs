using System;
using System.IO;
using System.Linq;
using Planes;
using Tickwire.FrameSync;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    internal static class FrameSyncTests
    {
        public static void PlayersAgreeThroughLossAndALateJoin()
        {
            using var network = new Network();
            var (first, second) = (network.Join(), network.Join());
            network.Run(seconds: 15);
            var late = network.Join();
            network.Run(seconds: 15);
            network.Relay.End();
            network.RunUntil(() => network.Players.All(player => player.Is(SessionStatusKind.Ended)));

            var state = new byte[256];
            foreach (var player in network.Players)
            {
                True(player.Game.TrySave(state, out var length));
                Equal(Digest.Of(state.AsSpan(0, length)), first.Session.Status.Digest);
                Equal(EndReason.Finished, player.Session.Status.EndReason);
                True(player.Events.All(news => news.Kind != SessionEventKind.Desync));
                True(player.Events.Count(news => news.Kind == SessionEventKind.Agreed) >= 7);
            }
            True(second.Session.Stats.Rollbacks > 0 && second.Session.Traffic.PacketsMissed > 0);
            Equal((2, 3), (late.Session.Seats.First, late.Session.Roster.Taken.Count));
            Near(70, first.Session.Stats.RoundTrip.TotalMilliseconds, 20);
            True(network.Relay.IsOver && network.Relay.TryGetPeerAt(2, out var peer) && peer.Address.Link == 2);
        }

        public static void AMatchHasALobbyCommandsPausesAndKicks()
        {
            var room = Tally.Room();
            (room.Mode, room.MinPlayers) = (RoomMode.Match, 2);
            using var network = new Network(room);
            var game = new Tally();
            var owner = network.Join(game: game);
            network.RunUntil(() => owner.Is(SessionStatusKind.Lobby));
            var guest = network.Join(game: new Tally());
            owner.Session.SetSettings(Encode("désert"));
            network.Run(seconds: 2);
            Equal((0, true, false), (guest.Session.Roster.Owner, owner.Session.IsOwner, guest.Session.IsOwner));
            Equal("[0, 1]", guest.Session.Roster.Taken.ToString());
            Says("owner", Fails(ErrorCode.NotAllowed, () => guest.Session.Kick(0)));
            Says("input size", Fails(ErrorCode.InputLength, () => guest.Session.SetInput(new byte[2])));
            Says("local player 1", Fails(ErrorCode.NotFound, () => guest.Session.SetInput(1, new byte[1])));
            Says("64 bytes, not 65", Fails(ErrorCode.Length, () => owner.Session.SetSettings(new byte[65])));
            Says("Lobby", Fails(ErrorCode.NotNow, () => guest.Session.SendCommand(Encode("early"))));
            Says("CommandBytes", Fails(ErrorCode.Length, () => guest.Session.TrySendCommand(new byte[27])));
            True(!guest.Session.TrySendCommand(Encode("early")));

            network.Players.ForEach(player => player.Session.SetReady(true));
            network.RunUntil(() => owner.Session.GetCountdown(network.Now) > TimeSpan.Zero);
            network.Run(seconds: 2);
            True(guest.Session.TrySendCommand(Encode("hello")) && !guest.Session.TrySendCommand(new byte[26]));
            network.Relay.SendCommand(Encode("rain"));
            network.Run(seconds: 2);
            Equal(("désert", 2000), (game.Settings, game.Sum));

            guest.Session.SetPaused(true);
            network.RunUntil(() => owner.Is(SessionStatusKind.Paused));
            owner.Session.Kick(1);
            network.RunUntil(() => guest.Is(SessionStatusKind.Closed));
            Equal(LeaveReason.Kicked, guest.Session.Status.LeaveReason);
            Equal("{ Kind = Closed, CloseReason = Left, LeaveReason = Kicked }", guest.Session.Status.ToString());
        }

        public static void KeysTicketsAndResumeTokensDecideWhoGetsIn()
        {
            var key = SecretKey.FromPhrase("open sesame");
            using var network = new Network(config: new RelayConfig { Key = key });
            var ticket = new byte[2048];
            network.Screen = (packet, from) =>
            {
                if (!network.Relay.ScreenPacket(network.Now, from, packet, out var applicant))
                {
                    return;
                }
                if (Decode(applicant.CopyTicketTo(ticket)) == "friend")
                {
                    network.Relay.Admit(applicant.Id);
                }
                else
                {
                    network.Relay.Refuse(applicant.Id, code: 42);
                }
            };
            var config = new SessionConfig { Key = new SecretKey(key.ToArray()), Ticket = Encode("friend") };
            var (friend, stranger, keyless) =
                (network.Join(config), network.Join(new SessionConfig { Key = key }), network.Join());
            network.RunUntil(() => friend.Is(SessionStatusKind.Playing) && stranger.Is(SessionStatusKind.Closed)
                && keyless.Is(SessionStatusKind.Closed));
            Equal((Refusal.Ticket, 42u), (stranger.Session.Status.Refusal, stranger.Session.Status.Value));
            Equal(Refusal.Key, keyless.Session.Status.Refusal);
            Says("key", keyless.Session.DescribeStatus());

            config.ResumeToken = friend.Session.GetResumeToken();
            friend.Session.Dispose();
            var again = network.Join(config);
            network.RunUntil(() => again.Is(SessionStatusKind.Playing));
            Equal(0, again.Session.Seats.First);
        }

        public static void AnOutvotedPlayerReloadsUnlessItsGameCannot()
        {
            using var network = new Network(Tally.Room());
            var game = new Tally();
            network.Join(game: new Tally());
            network.Join(game: new Tally());
            var odd = network.Join(game: game);
            network.Run(seconds: 3);
            game.ReadsUnsavedState = true;
            network.RunUntil(() => odd.Events.Any(news => news.Kind == SessionEventKind.Desync));
            var desync = odd.Events.Last(news => news.Kind == SessionEventKind.Desync);
            True(desync.WasOutvoted && odd.Session.TryGetCheckpointState(desync.Frame, out var state)
                && state.Length == 4);

            game.ReadsUnsavedState = false;
            network.Run(seconds: 10);
            True(game.Sum == 0 && odd.Session.Stats.Resyncs > 0);
            True(odd.Session.TryGetDesync(out var states) && states.Ours[0] != 0 && states.Theirs[0] == 0);
            Equal(states.Frame, odd.Events.Last(news => news.Kind == SessionEventKind.DesyncStates).Frame);
            var outvoted = network.Players[0].Events.Last(news => news.Kind == SessionEventKind.Outvoted);
            Equal(odd.Session.Seats, outvoted.Seats);
            (game.ReadsUnsavedState, game.RefusesToLoad) = (true, true);
            network.RunUntil(() => odd.Is(SessionStatusKind.Closed));
            Equal(CloseReason.LoadFailed, odd.Session.Status.CloseReason);
        }

        public static void ARoomOfTwoCanEndOnADesync()
        {
            var room = Tally.Room();
            room.EndOnDesync = true;
            using var network = new Network(room);
            var player = network.Join(game: new Tally());
            network.Join(game: new Tally { ReadsUnsavedState = true });
            network.RunUntil(() => player.Is(SessionStatusKind.Ended));
            Equal(EndReason.Desync, player.Session.Status.EndReason);
        }

        public static void ATapOfANamedButtonIsKeptBesideAStick()
        {
            using var network = new Network(Tally.Room());
            var game = new Tally();
            var player = network.Join(new SessionConfig { Buttons = new byte[] { 1 } }, game);
            network.Run(seconds: 3);
            foreach (var input in new byte[] { 0x11, 0x20, 0x30, 0 })
            {
                player.Session.SetInput(new[] { input });
            }
            network.Run(seconds: 1);
            Equal(1, game.Sum);
        }

        public static void TheDeterminismTestShowsInputsAndFindsUnsavedState()
        {
            using var test = new SyncTest(Tally.Room(), seed: 1);
            var game = new Tally();
            test.SetInput(seat: 2, new byte[] { 5 });
            test.SendCommand(seat: 2, Encode("go"));
            test.SendCommand(seat: null, Encode("rain"));
            True(test.TryStep(game, out _));
            test.SetInput(seat: 2, default);
            True(test.TryStep(game, out _));
            Equal(2005, game.Sum);
            Equal("2 joined,2: go,: rain,2 left", string.Join(",", game.Notes.Distinct()));

            game.ReadsUnsavedState = true;
            True(!test.TryStep(game, out var mismatch));
            Equal((MismatchKind.Step, new Frame(2), 0), (mismatch.Kind, mismatch.Frame, mismatch.Offset));
            True(!mismatch.First.SequenceEqual(mismatch.Again));
        }

        public static void AReplayPlaysSeeksAndNamesItsDamage()
        {
            using var network = new Network();
            using var file = new MemoryStream();
            using var writer = new ReplayWriter(Dogfight.Room(), file);
            network.Join(new SessionConfig { Record = true }).Recording = writer;
            network.Run(seconds: 25);
            writer.Complete();

            using var reader = new ReplayReader(file.ToArray());
            GC.Collect();
            var checkpoints = Play(reader);
            True(checkpoints >= 12);
            True(reader.TryGetSnapshot(1, out var frame));
            reader.Seek(frame);
            True(Play(reader) is > 0 and < 12);

            using var cut = new ReplayReader(file.ToArray().AsSpan(0, (int)file.Length - 20));
            Says("byte", Fails(ErrorCode.CutOff, () => Play(cut)));
            Fails(ErrorCode.NotAReplay, () => _ = new ReplayReader(Encode("some other kind of file")));
        }

        public static void AnAbandonedSeatIsFreedAtOnceInAnyPhase()
        {
            foreach (var (mode, phase) in new[] { (RoomMode.Arena, SessionStatusKind.Playing),
                (RoomMode.Match, SessionStatusKind.Lobby) })
            {
                var room = Dogfight.Room();
                (room.Mode, room.CheckpointInterval) = (mode, TimeSpan.Zero);
                using var network = new Network(room);
                var (stayer, quitter) = (network.Join(), network.Join());
                network.Run(seconds: 3);
                True(quitter.Is(phase));
                quitter.Session.Abandon(network.Now, quitter);
                quitter.Session.Dispose();
                network.Run(seconds: 1);
                Equal(1, stayer.Session.Roster.Taken.Count);
                True(stayer.Events.All(news => news.Kind != SessionEventKind.Desync));
            }
        }

        public static void AHostKicksEndsAndShutsDown()
        {
            using var network = new Network();
            var (stayer, kicked) = (network.Join(), network.Join());
            network.Run(seconds: 3);
            True(network.Relay.TryGetPeerAt(0, out var peer));
            (stayer, kicked) = peer.Address.Link == 1 ? (stayer, kicked) : (kicked, stayer);
            network.Relay.Kick(peer.Id);
            var last = network.Relay.Frame + 100;
            network.Relay.EndAt(last);
            network.RunUntil(() => stayer.Is(SessionStatusKind.Ended));
            Equal((last, LeaveReason.Kicked), (stayer.Session.Status.Frame, kicked.Session.Status.LeaveReason));
            network.Relay.ShutDown();
            network.RunUntil(() => stayer.Is(SessionStatusKind.Closed));
            Equal(CloseReason.RelayStopped, stayer.Session.Status.CloseReason);
        }

        public static void AnAutomaticDelayFollowsThePingUntilItIsTurnedOff()
        {
            var room = Tally.Room();
            room.TickRate = 59.7275;
            using var network = new Network(room);
            var game = new Tally();
            var player = network.Join(new SessionConfig { MaxInputDelay = 2, PredictionBudget = 0 }, game);
            network.Join(game: new Tally());
            Equal(Fixed.Zero, player.Session.JoinProgress);
            network.Run(seconds: 10);
            Equal((2u, Fixed.One), (player.Session.Stats.InputDelay, player.Session.JoinProgress));
            Near(59.7275, game.TickRate, 1e-9);
            True(player.Session.TryGetSeatStats(1, out var stats) && !player.Session.TryGetSeatStats(2, out _));
            Near(70, stats.RoundTrip.TotalMilliseconds, 20);
            player.Session.SetMaxInputDelay(0);
            Equal(0u, player.Session.Stats.InputDelay);
        }

        public static void ATickRateIsRoundedOrRefused()
        {
            var room = Tally.Room();
            room.TickRate = 59.99996;
            Equal((60, 0), (room.TickHz, room.TickFraction));
            foreach (var bad in new[] { -1, 1e30, double.NaN })
            {
                room.TickRate = bad;
                Says("tick rate", Fails(ErrorCode.Config, room.Check));
            }
        }

        public static void FramesWrap() =>
            True(new Frame(uint.MaxValue) + 2 == new Frame(1) && new Frame(uint.MaxValue) < new Frame(1));

        private static int Play(ReplayReader reader)
        {
            var (game, state, checkpoints) = (new Dogfight(), new byte[256], 0);
            while (reader.TryPollRequest(out var request))
            {
                request.Serve(game);
                if (request.Entry == EntryKind.Checkpoint && game.TrySave(state, out var length))
                {
                    Equal(request.Digest, Digest.Of(state.AsSpan(0, length)));
                    checkpoints++;
                }
            }
            return checkpoints;
        }
    }
}
