#nullable enable
using System;
using System.Text;
using System.Threading;
using Tickwire.Pomelo;

namespace Tickwire
{
    /// <summary>A pomelo client on a relay's TCP port. It dials again when its stream breaks.</summary>
    internal sealed class RelayConnection : IDisposable
    {
        private const int BufferBytes = 4 << 10;

        // With this much unsent, a packet would be stale by the time that it left.
        private const int CongestedBytes = 8 << 10;

        private static readonly TimeSpan FirstRetry = TimeSpan.FromMilliseconds(100);
        private static readonly TimeSpan LongestRetry = TimeSpan.FromSeconds(2);

        private readonly PomeloClient _client;
#pragma warning disable CA1859 // A WebGL build has another kind.
        private IByteStream? _stream;
#pragma warning restore CA1859
        private ReadOnlyMemory<byte> _input;

        // The client gives up after a kick or a refusal. A packet to send after this time makes it try again.
        private Instant _dismissedUntil = Instant.Never;

        public RelayConnection(StreamAddress address, int receiveBytes, TimeSpan timeout)
        {
            if (address.Url is null)
            {
                Platform.RequireSockets();
            }
            Address = address;
            _client = new PomeloClient(new PomeloClientConfig
            {
                ReceiveBytes = receiveBytes,
                SendBytes = BufferBytes,
                CatalogBytes = BufferBytes,
                Requests = 1,
                HandshakeTimeout = timeout,
                HeartbeatTimeout = timeout,
                RequestTimeout = timeout,
                RetryWait = FirstRetry,
                MaxRetryWait = LongestRetry,
            });
        }

        public StreamAddress Address { get; }

        public bool IsConnected => _client.IsConnected;

        /// <summary>Why the latest stream ended, until another is connected.</summary>
        public string? LastError { get; private set; }

        /// <summary>Reads once, or lets time pass. With true there may be more, even if the news has no kind.</summary>
        public bool TryPollEvent(out PomeloEvent news)
        {
            if (_input.IsEmpty && _stream is { Failure: var failure })
            {
                _input = _stream.Receive();
                if (_input.IsEmpty && failure is not null)
                {
                    HangUp(failure);
                    _client.HandleClose();
                }
            }
            var rest = _input.Span;
            var mayHaveMore = !rest.IsEmpty | _client.TryPollEvent(Instant.Now, ref rest, out news);
            _input = _input[^rest.Length..];
            if (news.Kind == PomeloEventKind.Dial)
            {
#if UNITY_WEBGL && !UNITY_EDITOR
                _stream = new BrowserStream(Address.Url!);
#else
                _stream = new SocketStream(Address);
#endif
                _client.HandleOpen("tickwire-csharp", Library.Version);
            }
            else if (news.Kind == PomeloEventKind.Connected)
            {
                LastError = null;
            }
            else if (news.Kind == PomeloEventKind.Closed)
            {
                HangUp(news.Reason == PomeloCloseReason.Transport ? LastError : Describe(news.Reason));
                _dismissedUntil = news.Retry is null ? Instant.Now + LongestRetry : Instant.Never;
            }
            Transmit();
            return mayHaveMore;
        }

        /// <summary>Sends a message, or drops it.</summary>
        public void Notify(string route, ReadOnlySpan<byte> body)
        {
            if (IsConnected && _stream?.Unsent < CongestedBytes)
            {
                _client.Notify(route, body);
                Transmit();
            }
            else if (Instant.Now >= _dismissedUntil)
            {
                _dismissedUntil = Instant.Never;
                _client.Reconnect();
            }
        }

        public void Request(string route, string json)
        {
            _client.Request(Instant.Now, route, Encoding.UTF8.GetBytes(json));
            Transmit();
        }

        public void Wait(TimeSpan timeout)
        {
            var due = _input.IsEmpty ? _client.NextDeadline - Instant.Now : TimeSpan.Zero;
            var sleep = TimeSpan.FromMilliseconds(UdpSocket.WholeMillis(due < timeout ? due : timeout));
            if (_stream is null)
            {
                Thread.Sleep(sleep);
            }
            _stream?.Wait(sleep);
        }

        public void Dispose()
        {
            HangUp(LastError);
            _client.Dispose();
        }

        private static string Describe(PomeloCloseReason reason) => reason switch
        {
            PomeloCloseReason.HandshakeTimeout or PomeloCloseReason.HeartbeatTimeout => "It did not answer in time.",
            PomeloCloseReason.Kicked => "It has ended the connection, as a relay does when it stops.",
            _ => $"The server did not answer as a relay ({reason}).",
        };

        private void HangUp(string? cause)
        {
            _stream?.Dispose();
            (_stream, _input, LastError) = (null, default, cause);
        }

        private void Transmit()
        {
            while (_client.TryPollTransmit(out var package))
            {
                _stream?.Send(package);
            }
        }
    }
}
