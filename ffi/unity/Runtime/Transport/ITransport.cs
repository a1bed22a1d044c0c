#nullable enable
using System;
using static Tickwire.Native.NativeMethods;

namespace Tickwire
{
    /// <summary>Carries packets to and from one host. It may lose, repeat or reorder them, and never blocks.</summary>
    public interface ITransport
    {
        /// <summary>Sends a packet, or drops it.</summary>
        void Send(ReadOnlySpan<byte> packet);

        /// <summary>The next packet that has arrived. It is good until the next call.</summary>
        bool TryReceive(out ReadOnlySpan<byte> packet);
    }

    /// <summary>A transport that can go to another node of a cluster.</summary>
    public interface IClusterTransport : ITransport
    {
        /// <summary>
        /// Sends to the node at "HOST:PORT" from now on, or with null, to the first address again. A session calls it
        /// on every update, so the same address must change nothing. A node that cannot be reached only loses packets.
        /// </summary>
        void Follow(string? node);
    }

    /// <summary>A transport with a socket of its own, such as <see cref="Transports.Connect"/> gives.</summary>
    public interface IClientTransport : IClusterTransport, IDisposable
    {
        /// <summary>
        /// Sleeps until a packet comes, or for <paramref name="timeout"/> at most. For a loop that draws nothing.
        /// </summary>
        void Wait(TimeSpan timeout);
    }

    /// <summary>
    /// A transport that also reaches other players, from the address that the relay sees. A session uses these two
    /// methods only if it has <see cref="FrameSync.SessionConfig.DirectInputs"/>.
    /// </summary>
    public interface IDirectTransport : ITransport
    {
        /// <summary>Sends a packet to another player, or drops it.</summary>
        void Send(ReadOnlySpan<byte> packet, PeerAddress peer);

        /// <summary>
        /// The next packet from anyone. <paramref name="peer"/> is null for the relay's. It is good until the next
        /// call.
        /// </summary>
        bool TryReceive(out ReadOnlySpan<byte> packet, out PeerAddress? peer);
    }

    /// <summary>Like <see cref="ITransport"/>, for a host with many peers.</summary>
    public interface IHostTransport
    {
        /// <summary>Sends a packet, or drops it.</summary>
        void Send(ReadOnlySpan<byte> packet, PeerAddress peer);

        /// <summary>The next packet that has arrived, and its sender. It is good until the next call.</summary>
        bool TryReceive(out ReadOnlySpan<byte> packet, out PeerAddress peer);
    }

    /// <summary>The limits of packets.</summary>
    public static class Packets
    {
        /// <summary>The largest packet of frame sync or actions.</summary>
        public const int MaxBytes = (int)TKW_MAX_PACKET_BYTES;

        /// <summary>
        /// The most packets that one update takes, so that a flood cannot stop the game's loop. The rest are delayed.
        /// </summary>
        internal const int MaxPerUpdate = 1024;

        /// <summary>
        /// Copies a packet to where it can be decrypted, and gives its length. One that is too long becomes empty, and
        /// so counts as malformed.
        /// </summary>
        internal static uint Copy(ReadOnlySpan<byte> packet, Span<byte> destination) =>
            packet.TryCopyTo(destination) ? (uint)packet.Length : 0;
    }
}
