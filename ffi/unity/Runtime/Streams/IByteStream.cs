#nullable enable
using System;

namespace Tickwire
{
    /// <summary>One connection, which is polled. It takes bytes from the start, and sends them once it opens.</summary>
    internal interface IByteStream : IDisposable
    {
        /// <summary>Why it has ended, or null. Bytes may still wait to be received.</summary>
        string? Failure { get; }

        /// <summary>How many bytes the system has not taken yet.</summary>
        int Unsent { get; }

        void Send(ReadOnlySpan<byte> bytes);

        /// <summary>Bytes that have come, if any. They are good until the next call.</summary>
        ReadOnlyMemory<byte> Receive();

        /// <summary>Sleeps until bytes come or the connection ends.</summary>
        void Wait(TimeSpan timeout);
    }
}
