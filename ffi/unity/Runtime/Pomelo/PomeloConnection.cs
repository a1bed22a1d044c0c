#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Pomelo
{
    /// <summary>
    /// The server's end of one connection, without the socket. Drain <see cref="TryPollEvent"/> with whatever bytes
    /// arrive, and at <see cref="NextDeadline"/>. After any call, send what <see cref="TryPollTransmit"/> gives.
    /// </summary>
    public sealed unsafe class PomeloConnection : NativeObject
    {
        private readonly PomeloCatalog _catalog;

        /// <summary>
        /// Waits for a hello, on a transport that was accepted at <paramref name="now"/>. Connections can share one
        /// catalog, which must outlive them.
        /// </summary>
        public PomeloConnection(Instant now, PomeloCatalog catalog)
            : this(now, catalog, new PomeloConnectionConfig()) { }

        /// <summary>The same, with settings.</summary>
        public PomeloConnection(Instant now, PomeloCatalog catalog, PomeloConnectionConfig config)
        {
            _catalog = NotNull(catalog, nameof(catalog));
            var raw = NotNull(config, nameof(config)).Raw;
            config.Check();
            uint bytes;
            Check(tkw_pomelo_connection_bytes(&raw, &bytes));
            tkw_pomelo_connection* handle;
            Adopt(tkw_pomelo_connection_init(Allocate(bytes), bytes, &raw, now.Raw, &handle), handle);
        }

        /// <summary>Whether the handshake is done and the connection has not closed.</summary>
        public bool IsConnected
        {
            get
            {
                uint value;
                Check(tkw_pomelo_connection_is_connected(Handle, &value));
                return value != 0;
            }
        }

        /// <summary>When to poll even if no bytes come; <see cref="Instant.Never"/> once it has closed.</summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_pomelo_connection_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        /// <summary>Counters so far.</summary>
        public PomeloTraffic Traffic
        {
            get
            {
                var raw = Sized<tkw_pomelo_traffic>();
                Check(tkw_pomelo_connection_traffic(Handle, &raw));
                return new PomeloTraffic(raw);
            }
        }

        private tkw_pomelo_connection* Handle => (tkw_pomelo_connection*)Pointer;

        /// <summary>Like <see cref="PomeloClient.TryPollEvent"/>.</summary>
        public bool TryPollEvent(Instant now, ref ReadOnlySpan<byte> input, out PomeloEvent news)
        {
            uint used = 0;
            var raw = Sized<tkw_pomelo_event>();
            fixed (byte* start = input)
            {
                var found = Found(tkw_pomelo_connection_poll_event(Handle, now.Raw, _catalog.Handle, start,
                    (uint)input.Length, &used, &raw));
                news = new PomeloEvent(raw);
                input = found ? input.Slice((int)used) : default;
                return found;
            }
        }

        /// <summary>The next package to send.</summary>
        public bool TryPollTransmit(out ReadOnlySpan<byte> package)
        {
            byte* start = null;
            uint length = 0;
            var found = Found(tkw_pomelo_connection_poll_transmit(Handle, &start, &length));
            package = Bytes(start, length);
            return found;
        }

        /// <summary>Answers the hello with what the client has not cached of the catalog.</summary>
        public void Accept() => Accept("");

        /// <summary>The same, with JSON of the server's own.</summary>
        public void Accept(string userJson)
        {
            using var text = new Utf8(userJson);
            fixed (byte* start = text)
            {
                Check(tkw_pomelo_connection_accept(Handle, _catalog.Handle, start, text.Length));
            }
        }

        /// <summary>
        /// Answers the hello with a code other than 200, and closes. pomelo uses 500, and 501 for a client that is too
        /// old.
        /// </summary>
        public void Refuse(uint code) => Check(tkw_pomelo_connection_refuse(Handle, code));

        /// <summary>
        /// Queues the response to a request. The body must be protobuf if its route has a schema for the server.
        /// </summary>
        public void Respond(uint requestId, ReadOnlySpan<byte> body)
        {
            fixed (byte* start = body)
            {
                Check(tkw_pomelo_connection_respond(Handle, requestId, start, (uint)body.Length));
            }
        }

        /// <summary>Queues a push, under the route's code if it has one.</summary>
        public void Push(string route, ReadOnlySpan<byte> body)
        {
            using var name = new Utf8(route);
            fixed (byte* n = name, b = body)
            {
                Check(tkw_pomelo_connection_push(Handle, _catalog.Handle, n, name.Length, b, (uint)body.Length));
            }
        }

        /// <summary>Queues a kick behind what is waiting, and closes.</summary>
        public void Kick(string reason)
        {
            using var text = new Utf8(reason);
            fixed (byte* start = text)
            {
                Check(tkw_pomelo_connection_kick(Handle, start, text.Length));
            }
        }

        /// <summary>Closes without sending anything.</summary>
        public void Disconnect() => Check(tkw_pomelo_connection_close(Handle));

        private protected override void Finish(void* handle) =>
            Check(tkw_pomelo_connection_finish((tkw_pomelo_connection*)handle));
    }
}
