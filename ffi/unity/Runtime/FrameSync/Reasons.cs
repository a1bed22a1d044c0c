#nullable enable

namespace Tickwire.FrameSync
{
    public readonly partial struct SessionStatus
    {
        /// <summary>Ended: why.</summary>
        public EndReason EndReason => Kind == SessionStatusKind.Ended ? (EndReason)Raw.reason : default;

        /// <summary>Closed: why.</summary>
        public CloseReason CloseReason => Kind == SessionStatusKind.Closed ? (CloseReason)Raw.reason : default;

        /// <summary>Closed by a refusal: which.</summary>
        public Refusal Refusal => CloseReason == CloseReason.Refused ? (Refusal)Raw.detail : default;

        /// <summary>Closed by leaving or removal: why.</summary>
        public LeaveReason LeaveReason => CloseReason == CloseReason.Left ? (LeaveReason)Raw.detail : default;
    }

    public readonly partial struct RelayEvent
    {
        /// <summary>Left: why.</summary>
        public LeaveReason LeaveReason => Kind == RelayEventKind.Left ? (LeaveReason)Raw.reason : default;

        /// <summary>Ended: why.</summary>
        public EndReason EndReason => Kind == RelayEventKind.Ended ? (EndReason)Raw.reason : default;
    }

    public readonly ref partial struct Roster
    {
        /// <summary>The seat that may change a match's settings, kick, and end it; or null.</summary>
        public int? Owner => SeatSet.Optional(Raw.owner);

        /// <summary>For a <see cref="Node"/>, the seat of the player who hosts; or null.</summary>
        public int? Host => SeatSet.Optional(Raw.host);
    }
}
