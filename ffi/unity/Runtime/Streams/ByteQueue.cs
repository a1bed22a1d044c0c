#nullable enable
using System;

namespace Tickwire
{
    /// <summary>Passes bytes from one thread to another, in two buffers that change places.</summary>
    internal sealed class ByteQueue
    {
        private readonly object _lock = new();
        private byte[] _filling, _taken;
        private volatile int _length;

        public ByteQueue(int capacity) => (_filling, _taken) = (new byte[capacity], new byte[capacity]);

        public int Length => _length;

        /// <summary>Adds all of them, or none.</summary>
        public bool TryAdd(ReadOnlySpan<byte> bytes)
        {
            lock (_lock)
            {
                var fits = bytes.TryCopyTo(_filling.AsSpan(_length));
                _length += fits ? bytes.Length : 0;
                return fits;
            }
        }

        /// <summary>All that was added. It is good until the next call.</summary>
        public ArraySegment<byte> Take()
        {
            lock (_lock)
            {
                var bytes = new ArraySegment<byte>(_filling, 0, _length);
                (_filling, _taken, _length) = (_taken, _filling, 0);
                return bytes;
            }
        }
    }
}
