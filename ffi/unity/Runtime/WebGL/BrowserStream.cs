#if UNITY_WEBGL && !UNITY_EDITOR
#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Jslib;

namespace Tickwire
{
    /// <summary>The browser's own WebSocket.</summary>
    internal sealed unsafe class BrowserStream : IByteStream
    {
        private const int FailureBytes = 1024;

        private readonly byte[] _incoming = new byte[16 << 10];
        private readonly int _id;

        public BrowserStream(Uri url) => _id = TickwireSocketOpen(url.AbsoluteUri);

        public string? Failure
        {
            get
            {
                var text = stackalloc byte[FailureBytes];
                var length = TickwireSocketFailure(_id, text, FailureBytes);
                return length == 0 ? null : Interop.Text(text, (uint)length);
            }
        }

        public int Unsent => TickwireSocketUnsent(_id);

        public void Send(ReadOnlySpan<byte> bytes)
        {
            fixed (byte* start = bytes)
            {
                TickwireSocketSend(_id, start, bytes.Length);
            }
        }

        public ReadOnlyMemory<byte> Receive()
        {
            fixed (byte* start = _incoming)
            {
                return _incoming.AsMemory(0, TickwireSocketReceive(_id, start, _incoming.Length));
            }
        }

        public void Wait(TimeSpan timeout) => Platform.RequireSleep();

        public void Dispose() => TickwireSocketClose(_id);
    }
}
#endif
