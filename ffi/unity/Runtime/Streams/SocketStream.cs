#nullable enable
using System;
using System.IO;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>TCP or a WebSocket outside a browser. The thread pool moves its bytes.</summary>
    internal sealed class SocketStream : IByteStream
    {
        // What is sent at once becomes one message, and a relay takes none that is longer than this.
        private const int OutgoingBytes = 16 << 10;
        private const int IncomingBytes = 64 << 10, ReadBytes = 8 << 10;

        private static readonly TimeSpan FlushWait = TimeSpan.FromMilliseconds(100), Linger = TimeSpan.FromSeconds(2);
        private static readonly TimeSpan FullWait = TimeSpan.FromMilliseconds(10);

        private readonly ByteQueue _outgoing = new(OutgoingBytes), _incoming = new(IncomingBytes);
        private readonly SemaphoreSlim _hasOutgoing = new(0);
        private readonly ManualResetEventSlim _hasNews = new();
        private readonly CancellationTokenSource _abort = new();
        private volatile Task? _writing;
        private volatile bool _isDisposed;
        private string? _failure;

        public SocketStream(StreamAddress address) => Task.Run(() => RunAsync(address));

        public string? Failure => Volatile.Read(ref _failure);

        public int Unsent => _outgoing.Length;

        public void Send(ReadOnlySpan<byte> bytes)
        {
            if (!_outgoing.TryAdd(bytes))
            {
                Fail("The relay is not reading.");
            }
            else if (_hasOutgoing.CurrentCount == 0)
            {
                _hasOutgoing.Release();
            }
        }

        public ReadOnlyMemory<byte> Receive()
        {
            _hasNews.Reset();
            return _incoming.Take();
        }

        public void Wait(TimeSpan timeout) => _ = Failure is null && _hasNews.Wait(timeout);

        /// <summary>A program may exit next, so this waits a moment for the system to take its goodbye.</summary>
        public void Dispose()
        {
            _isDisposed = true;
            _hasOutgoing.Release();
            if (Failure is null && _writing is { } writing)
            {
                _abort.CancelAfter(Linger);
                writing.Wait(FlushWait);
            }
            else
            {
                _abort.Cancel();
            }
        }

        private async Task RunAsync(StreamAddress address)
        {
            await Guard(async () =>
            {
                using var stream = await Dialer.OpenAsync(address, _abort.Token).ConfigureAwait(false);
                using var frames = address.Url is null
                    ? null
                    : WebSocket.CreateFromStream(stream, isServer: false, subProtocol: null, Timeout.InfiniteTimeSpan);
                _writing = Guard(() => WriteAsync(stream, frames));
                await ReadAsync(stream, frames).ConfigureAwait(false);
            }).ConfigureAwait(false);
            _abort.Cancel();
        }

        private async Task ReadAsync(Stream stream, WebSocket? frames)
        {
            var buffer = new byte[ReadBytes];
            while (true)
            {
                var length = frames is null
                    ? await stream.ReadAsync(buffer, _abort.Token).ConfigureAwait(false)
                    : (await frames.ReceiveAsync(buffer.AsMemory(), _abort.Token).ConfigureAwait(false)).Count;
                if (frames is null ? length == 0 : frames.CloseStatus is not null)
                {
                    throw new IOException("The server closed the connection.");
                }
                while (!_incoming.TryAdd(buffer.AsSpan(0, length)))
                {
                    await Task.Delay(FullWait, _abort.Token).ConfigureAwait(false);
                }
                _hasNews.Set();
            }
        }

        private async Task WriteAsync(Stream stream, WebSocket? frames)
        {
            for (var isLast = false; !isLast;)
            {
                await _hasOutgoing.WaitAsync(_abort.Token).ConfigureAwait(false);
                isLast = _isDisposed;
                if (_outgoing.Take().AsMemory() is { IsEmpty: false } bytes)
                {
                    await SendAsync(stream, frames, bytes).ConfigureAwait(false);
                }
            }
            if (frames is null)
            {
                _abort.Cancel();
                return;
            }
            await frames.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", _abort.Token).ConfigureAwait(false);
        }

        private ValueTask SendAsync(Stream stream, WebSocket? frames, ReadOnlyMemory<byte> bytes) => frames is null
            ? stream.WriteAsync(bytes, _abort.Token)
            : frames.SendAsync(bytes, WebSocketMessageType.Binary, endOfMessage: true, _abort.Token);

        private async Task Guard(Func<Task> work)
        {
            try
            {
                await work().ConfigureAwait(false);
            }
            catch (Exception error)
            {
                // Sockets, TLS and WebSocket each throw their own kinds, and the outer message is often vague.
                var cause = error.GetBaseException();
                Fail(cause == error ? error.Message : $"{error.Message} {cause.Message}");
            }
        }

        private void Fail(string cause)
        {
            Interlocked.CompareExchange(ref _failure, cause, null);
            _hasNews.Set();
        }
    }
}
