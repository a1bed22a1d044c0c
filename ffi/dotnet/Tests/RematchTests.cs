using System;
using System.Collections.Generic;
using System.IO;
using Tickwire.FrameSync;
using static Tickwire.Tests.Assert;

namespace Tickwire.Tests
{
    /// <summary>Rematches and their replays, played by a game with a digest of its own.</summary>
    internal static class RematchTests
    {
        public static void EachMatchIsAReplayOfItsOwn()
        {
            var (files, ends) = (new List<MemoryStream>(), new List<Digest?>());
            using var network = new Network(Room());
            using var writer = ReplayWriter.ForEachMatch(Room(), number =>
            {
                files.Add(new MemoryStream());
                Equal(files.Count, number);
                return files[^1];
            });
            Join(network, writer);
            Says("Lobby", Fails(ErrorCode.NotNow, network.Players[0].Session.Rematch));
            for (var match = 0; match < 3; match++)
            {
                ends.Add(PlayAndAskForAnother(network));
            }
            Equal(3, files.Count);
            True(files.TrueForAll(file => !file.CanWrite) && ends.TrueForAll(end => end?.Own > 0));
            Equal(string.Join(" ", ends), string.Join(" ", files.ConvertAll(Verify)));
        }

        public static void AWriterWithOneStreamKeepsTheFirstMatchAndSaysSoOnce()
        {
            using var network = new Network(Room());
            using var file = new MemoryStream();
            using var writer = new ReplayWriter(Room(), file);
            Join(network, writer);
            var end = PlayAndAskForAnother(network);
            Says("ForEachMatch", Fails(ErrorCode.NotNow, () => PlayAndAskForAnother(network)));
            network.Run(seconds: 5);
            True(network.Players[0].Session.ConfirmedFrame.Number > 40);
            Equal(end, Verify(file));
        }

        public static void TheDeterminismTestJudgesByTheOwnDigest()
        {
            using SyncTest hashed = new(Room(), seed: 1), judged = new(Room(), seed: 1);
            var game = new Emulator();
            True(!hashed.TryStep(new Noisy(), out _) && judged.TryStep(game, out _));
            game.ReadsUnsavedState = true;
            True(!judged.TryStep(game, out _) && Digest.OfGame(new Tally(), new byte[4]).Own is null);
        }

        private static RoomConfig Room() => new(gameId: 7, inputBytes: 1, stateBytes: 5) { Mode = RoomMode.Match };

        private static void Join(Network network, ReplayWriter recording)
        {
            network.Join(new SessionConfig { Record = true }, new Emulator()).Recording = recording;
            network.Join(game: new Emulator()).Session.SetInput(new byte[] { 1 });
            network.RunUntil(() => network.Players.TrueForAll(player => player.Is(SessionStatusKind.Lobby)));
        }

        private static Digest? PlayAndAskForAnother(Network network)
        {
            network.Players.ForEach(player => player.Session.SetReady(true));
            network.Run(seconds: 6);
            network.Relay.End();
            network.RunUntil(() => network.Players.TrueForAll(player => player.Is(SessionStatusKind.Ended)));
            var end = network.Players[0].Session.Status.Digest;
            network.Players.ForEach(player => player.Session.Rematch());
            network.RunUntil(() => network.Players.TrueForAll(player => player.Is(SessionStatusKind.Lobby)));
            return end;
        }

        /// <summary>Checks every digest, and gives the last.</summary>
        private static Digest? Verify(MemoryStream file)
        {
            using var reader = new ReplayReader(file.ToArray());
            var (game, last) = (new Emulator(), default(Digest?));
            while (reader.TryPollRequest(out var request))
            {
                request.Serve(game);
                if (request.Digest is { } digest)
                {
                    Equal(last = digest, Digest.OfGame(game, new byte[5]));
                }
            }
            return last;
        }

        /// <summary>Saves a last byte that differs each time.</summary>
        private class Noisy : Tally
        {
            private static byte _noise;

            public override bool TrySave(Span<byte> buffer, out int bytesWritten)
            {
                var isSaved = base.TrySave(buffer, out bytesWritten);
                buffer[bytesWritten++] = ++_noise;
                return isSaved;
            }
        }

        private sealed class Emulator : Noisy, IGameWithDigest
        {
            public ulong GetOwnDigest() => (ulong)Sum;
        }
    }
}
