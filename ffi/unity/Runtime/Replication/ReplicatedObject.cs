#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Tickwire.Replication
{
    public readonly unsafe partial struct ReplicatedObject
    {
        private const int MaxStateBytes = 32;

        /// <summary>The state as a number or a plain struct. Bytes that were never set are zero.</summary>
        /// <exception cref="ArgumentException">The type is larger than any state.</exception>
        public T GetState<T>() where T : unmanaged
        {
            var (raw, state) = (Raw, default(T));
            new ReadOnlySpan<byte>(raw.state, (int)Math.Min(raw.state_len, sizeof(T)))
                .CopyTo(new Span<byte>(&state, sizeof(T)));
            return sizeof(T) <= MaxStateBytes
                ? state
                : throw new ArgumentException($"A state has at most {MaxStateBytes} bytes, not {sizeof(T)}.");
        }
    }

    /// <summary>
    /// A server's objects, or those in a client's view. A <c>foreach</c> over them allocates nothing; LINQ does.
    /// </summary>
    public struct ObjectEnumerator : IEnumerable<ReplicatedObject>, IEnumerator<ReplicatedObject>
    {
        private readonly ReplicationPeer _peer;
        private readonly Instant _now;
        private uint _cursor;
        private ReplicatedObject _current;

        internal ObjectEnumerator(ReplicationPeer peer) =>
            (_peer, _now, _cursor, _current) = (peer, peer.Now, 0, default);

        /// <summary>The object that <see cref="MoveNext"/> found.</summary>
        public readonly ReplicatedObject Current => _current;

        readonly object IEnumerator.Current => _current;

        /// <summary>A copy of itself.</summary>
        public readonly ObjectEnumerator GetEnumerator() => this;

        /// <summary>Goes on to the next object. Objects may be spawned and despawned meanwhile.</summary>
        public bool MoveNext() => _peer.TryGetNext(_now, ref _cursor, out _current);

        readonly IEnumerator<ReplicatedObject> IEnumerable<ReplicatedObject>.GetEnumerator() => this;

        readonly IEnumerator IEnumerable.GetEnumerator() => this;

        void IEnumerator.Reset() => _cursor = 0;

        readonly void IDisposable.Dispose() { }
    }
}
