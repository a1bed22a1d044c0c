#nullable enable
using System;
using System.Diagnostics.CodeAnalysis;

namespace Tickwire.FrameSync
{
    /// <summary>
    /// A deterministic game: the same start and steps must give the same saved bytes on every machine.
    /// </summary>
    [SuppressMessage("Naming", "CA1716", Justification = "Step is the word in every other language.")]
    public interface IGame
    {
        /// <summary>
        /// Sets up the first state, forgetting any earlier one. If the game is under way, a load follows.
        /// </summary>
        /// <remarks>It is not called Start, because Unity takes that name on a MonoBehaviour for its own.</remarks>
        void Begin(in GameStart start);

        /// <summary>Runs one frame.</summary>
        void Step(in GameStep step);

        /// <summary>Writes everything that <see cref="Step"/> reads. The buffer may have any alignment.</summary>
        bool TrySave(Span<byte> buffer, out int bytesWritten);

        /// <summary>Restores what <see cref="TrySave"/> wrote, here or on another player's machine.</summary>
        bool TryLoad(ReadOnlySpan<byte> state);
    }

    /// <summary>A game whose equal states can save to different bytes, as in many emulators.</summary>
    public interface IGameWithDigest : IGame
    {
        /// <summary>
        /// A checksum of the state that has just been saved, which players compare in place of a hash of the saved
        /// bytes. It is asked for only at checkpoints, and must be the same after a load.
        /// </summary>
        ulong GetOwnDigest();
    }

    /// <summary>The parameters that every player's game starts from.</summary>
    public readonly ref struct GameStart
    {
        private readonly Request _request;

        internal GameStart(in Request request) => _request = request;

        /// <summary>The random seed for this game, the same for all players.</summary>
        public ulong Seed => _request.Seed;

        /// <summary>The room's <see cref="RoomConfig.Settings"/>.</summary>
        public ReadOnlySpan<byte> Settings => _request.Settings;

        /// <summary>How many seats the room has.</summary>
        public int Seats => _request.Seats;

        /// <summary>Whole frames per second.</summary>
        public int TickHz => _request.TickHz;

        /// <summary>Frames per second, with the fraction.</summary>
        public double TickRate => TickHz + (_request.TickFraction / (double)RoomConfig.Fractions);
    }
}
