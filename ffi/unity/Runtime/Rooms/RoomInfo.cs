#nullable enable

namespace Tickwire.FrameSync
{
    /// <summary>How far a listed room's game has come.</summary>
    public enum RoomState
    {
        /// <summary>A state unknown to this version.</summary>
        Other = 0,

        /// <summary>A match that has not started.</summary>
        Lobby = 1,

        /// <summary>The game is under way.</summary>
        Playing = 2,

        /// <summary>The game is over.</summary>
        Ended = 3,
    }

    /// <summary>A room on a shared relay, as it was when it was listed.</summary>
    public sealed class RoomInfo
    {
        internal RoomInfo() { }

        /// <summary>Its <see cref="SessionConfig.RoomName"/>. A player chose it, so show it as plain text.</summary>
        public string Name { get; internal set; } = "";

        /// <summary>Its <see cref="RoomConfig.GameId"/>. One relay may serve several games.</summary>
        public uint GameId { get; internal set; }

        /// <summary>Whole frames per second.</summary>
        public int TickHz { get; internal set; }

        /// <summary>The tick rate's fraction, in ten-thousandths of a hertz.</summary>
        public int TickFraction { get; internal set; }

        /// <summary>Whether it is an arena or a match.</summary>
        public RoomMode Mode { get; internal set; }

        /// <summary>How far its game has come.</summary>
        public RoomState State { get; internal set; }

        /// <summary>How many seats it has.</summary>
        public int Seats { get; internal set; }

        /// <summary>How many of them are taken.</summary>
        public int Players { get; internal set; }

        /// <summary>How many connections only watch.</summary>
        public int Spectators { get; internal set; }

        /// <summary>For a log. The wording may change.</summary>
        public override string ToString() => $"{Name}: {Mode}, {State}, {Players} of {Seats} seats";
    }
}
