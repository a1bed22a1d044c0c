#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Pomelo
{
    /// <summary>
    /// A pomelo client, without the socket. Drain <see cref="TryPollEvent"/> at the start, with whatever bytes arrive,
    /// and at <see cref="NextDeadline"/>. Open and close the transport as the events say. After any call, send what
    /// <see cref="TryPollTransmit"/> gives.
    /// </summary>
    public sealed unsafe class PomeloClient : NativeObject
    {
        /// <summary>A client that is about to dial.</summary>
        public PomeloClient() : this(new PomeloClientConfig()) { }

        /// <summary>The same, with settings.</summary>
        public PomeloClient(PomeloClientConfig config) : this(config, BitConverter.ToUInt64(Entropy())) { }

        /// <summary>The same, with a number in place of the system's randomness, so that a test repeats.</summary>
        public PomeloClient(PomeloClientConfig config, ulong entropy)
        {
            var raw = NotNull(config, nameof(config)).Raw;
            config.Check();
            uint bytes;
            Check(tkw_pomelo_client_bytes(&raw, &bytes));
            tkw_pomelo_client* handle;
            Adopt(tkw_pomelo_client_init(Allocate(bytes), bytes, &raw, entropy, &handle), handle);
            tkw_pomelo_catalog* catalog;
            Check(tkw_pomelo_client_catalog(handle, &catalog));
            Catalog = new PomeloCatalog(this, catalog);
        }

        /// <summary>
        /// The server's codes and schemas, read-only and empty while new ones arrive. It lasts as long as the client.
        /// </summary>
        public PomeloCatalog Catalog { get; }

        /// <summary>Whether requests can be made.</summary>
        public bool IsConnected
        {
            get
            {
                uint value;
                Check(tkw_pomelo_client_is_connected(Handle, &value));
                return value != 0;
            }
        }

        /// <summary>
        /// When to poll even if no bytes come; <see cref="Instant.Never"/> once the client has given up.
        /// </summary>
        public Instant NextDeadline
        {
            get
            {
                ulong deadline;
                Check(tkw_pomelo_client_next_deadline(Handle, &deadline));
                return new Instant(deadline);
            }
        }

        /// <summary>The time that this connection's last heartbeat took to be answered.</summary>
        public TimeSpan? RoundTrip
        {
            get
            {
                ulong time;
                return Found(tkw_pomelo_client_round_trip(Handle, &time)) ? Time(time) : default(TimeSpan?);
            }
        }

        /// <summary>Counters over all connections so far.</summary>
        public PomeloTraffic Traffic
        {
            get
            {
                var raw = Sized<tkw_pomelo_traffic>();
                Check(tkw_pomelo_client_traffic(Handle, &raw));
                return new PomeloTraffic(raw);
            }
        }

        private tkw_pomelo_client* Handle => (tkw_pomelo_client*)Pointer;

        /// <summary>
        /// Names a route that the game uses. Once any is named, the rest of a handshake is read and discarded. Call
        /// this while no transport is open.
        /// </summary>
        public void KeepRoute(string route)
        {
            using var name = new Utf8(route);
            fixed (byte* start = name)
            {
                Check(tkw_pomelo_client_keep(Handle, start, name.Length));
            }
        }

        /// <summary>
        /// Copies what <see cref="PomeloCatalog.Save"/> gave, so that the server need not send it again. Call this
        /// after <see cref="KeepRoute"/>, while no transport is open.
        /// </summary>
        public void LoadCatalog(ReadOnlySpan<byte> saved)
        {
            fixed (byte* start = saved)
            {
                Check(tkw_pomelo_client_load(Handle, start, (uint)saved.Length));
            }
        }

        /// <summary>
        /// The transport is open: starts the handshake. A server may refuse a client's type or version.
        /// </summary>
        public void HandleOpen(string clientType, string version) => HandleOpen(clientType, version, "");

        /// <summary>The same, with JSON for the server's own code, such as a login token.</summary>
        public void HandleOpen(string clientType, string version, string userJson)
        {
            using Utf8 type = new(clientType), number = new(version), user = new(userJson);
            fixed (byte* t = type, n = number, u = user)
            {
                Check(tkw_pomelo_client_handle_open(Handle, t, type.Length, n, number.Length, u, user.Length));
            }
        }

        /// <summary>The transport has closed, or failed to open. Poll its last bytes first.</summary>
        public void HandleClose() => Check(tkw_pomelo_client_handle_close(Handle));

        /// <summary>Ends the connection and stops retrying. What has not been transmitted is dropped.</summary>
        public void Disconnect() => Check(tkw_pomelo_client_close(Handle));

        /// <summary>Dials at once if the client has closed, has given up, or is waiting to retry.</summary>
        public void Reconnect() => Check(tkw_pomelo_client_reconnect(Handle));

        /// <summary>
        /// Takes bytes off the front of <paramref name="input"/>, which may be empty, until there is an event. With
        /// false it has taken them all, and nothing more is due.
        /// </summary>
        public bool TryPollEvent(Instant now, ref ReadOnlySpan<byte> input, out PomeloEvent news)
        {
            uint used = 0;
            var raw = Sized<tkw_pomelo_event>();
            fixed (byte* start = input)
            {
                var found = Found(tkw_pomelo_client_poll_event(Handle, now.Raw, start, (uint)input.Length,
                    &used, &raw));
                news = new PomeloEvent(raw);
                input = found ? input.Slice((int)used) : default;
                return found;
            }
        }

        /// <summary>The next package to send. Over WebSocket, each must be a binary message of its own.</summary>
        public bool TryPollTransmit(out ReadOnlySpan<byte> package)
        {
            byte* start = null;
            uint length = 0;
            var found = Found(tkw_pomelo_client_poll_transmit(Handle, &start, &length));
            package = Bytes(start, length);
            return found;
        }

        /// <summary>
        /// Queues a request, and returns its id. It ends in one response or one failure. The JSON is sent as protobuf
        /// if the route has a schema.
        /// </summary>
        public uint RequestJson(Instant now, string route, string json)
        {
            uint id;
            using Utf8 name = new(route), text = new(json);
            fixed (byte* n = name, t = text)
            {
                Check(tkw_pomelo_client_request_json(Handle, now.Raw, n, name.Length, t, text.Length, &id));
            }
            return id;
        }

        /// <summary>The same with a body that is ready: protobuf if the route has a schema, and JSON if not.</summary>
        public uint Request(Instant now, string route, ReadOnlySpan<byte> body)
        {
            uint id;
            using var name = new Utf8(route);
            fixed (byte* n = name, b = body)
            {
                Check(tkw_pomelo_client_request(Handle, now.Raw, n, name.Length, b, (uint)body.Length, &id));
            }
            return id;
        }

        /// <summary>
        /// Queues a message that gets no response. The JSON is sent as protobuf if the route has a schema.
        /// </summary>
        public void NotifyJson(string route, string json)
        {
            using Utf8 name = new(route), text = new(json);
            fixed (byte* n = name, t = text)
            {
                Check(tkw_pomelo_client_notify_json(Handle, n, name.Length, t, text.Length));
            }
        }

        /// <summary>The same with a body that is ready.</summary>
        public void Notify(string route, ReadOnlySpan<byte> body)
        {
            using var name = new Utf8(route);
            fixed (byte* n = name, b = body)
            {
                Check(tkw_pomelo_client_notify(Handle, n, name.Length, b, (uint)body.Length));
            }
        }

        /// <summary>Gives one request a timeout from now, in place of the configured one.</summary>
        public void SetTimeout(Instant now, uint requestId, TimeSpan timeout) =>
            Check(tkw_pomelo_client_set_timeout(Handle, now.Raw, requestId, Micros(timeout)));

        private protected override void Finish(void* handle) =>
            Check(tkw_pomelo_client_finish((tkw_pomelo_client*)handle));
    }
}
