#nullable enable
using System;
using Tickwire.Native;

namespace Tickwire
{
    /// <summary>
    /// An object of the native library. Use it from one thread at a time, and dispose of it: there is no finalizer.
    /// </summary>
    /// <remarks>A span that it gives is good until the next call that changes it.</remarks>
    public abstract unsafe class NativeObject : IDisposable
    {
        private const int Alignment = 8;

        // The object lives in a pinned array, so a span that is kept too long holds stale bytes and never freed memory.
        private readonly Pins _pins = new();
        private readonly NativeObject? _owner;
        private void* _handle;

        private protected NativeObject() { }

        /// <summary>A part of <paramref name="owner"/>, which alone can be disposed of.</summary>
        private protected NativeObject(NativeObject owner, void* handle)
        {
            _owner = owner;
            _handle = handle;
        }

        /// <summary>
        /// Whether <see cref="Dispose"/> was called. After that, other members throw
        /// <see cref="ObjectDisposedException"/>.
        /// </summary>
        public bool IsDisposed => _owner?.IsDisposed ?? _handle == null;

        private protected bool IsLent => _owner is not null;

        private protected void* Pointer => IsDisposed ? throw new ObjectDisposedException(GetType().Name) : _handle;

        /// <summary>Releases the memory. Unless its class says so, it notifies no peer: leave or close first.</summary>
        public void Dispose()
        {
            if (_handle != null && !IsLent)
            {
                Finish(_handle);
                _handle = null;
            }
            _pins.Dispose();
            GC.SuppressFinalize(this);
        }

        private protected abstract void Finish(void* handle);

        private protected void* Allocate(uint bytes)
        {
            var start = (ulong)_pins.Add(new byte[bytes + Alignment]);
            return (void*)((start + Alignment - 1) / Alignment * Alignment);
        }

        /// <summary>A copy that the library may point into for as long as the object lives.</summary>
        private protected byte* Keep(ReadOnlySpan<byte> bytes) => _pins.Add(bytes, out _);

        /// <summary>
        /// Takes the outcome of an init function. Arguments are evaluated in order, so the call sets the handle first.
        /// </summary>
        private protected void Adopt(int result, void* handle)
        {
            if (result < 0)
            {
                _pins.Dispose();
                throw new TickwireException((ErrorCode)result);
            }
            _handle = handle;
        }
    }
}
