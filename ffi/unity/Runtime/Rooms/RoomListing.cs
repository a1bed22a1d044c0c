#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Tickwire.Pomelo;

namespace Tickwire.FrameSync
{
    /// <summary>The conversation that asks a relay for its rooms, page by page, without the socket.</summary>
    internal sealed class RoomListing : IDisposable
    {
        private const string Route = "relay.rooms.list";
        private const int MaxRooms = 100_000, PageBytes = 64 << 10, Success = 200;

        // Unity has no JSON reader that works without the engine. The library has one, which reads by a schema.
        private const string Schema = @"{""relay.rooms.list"": {
            ""message Room"": {
                ""required string name"": 1, ""optional uInt32 game_id"": 2, ""optional uInt32 tick_hz"": 3,
                ""optional string mode"": 4, ""optional string state"": 5, ""optional uInt32 seats"": 6,
                ""optional uInt32 players"": 7, ""optional uInt32 spectators"": 8,
                ""optional uInt32 tick_fraction"": 9},
            ""required uInt32 code"": 1, ""optional string message"": 2, ""optional bool has_more"": 3,
            ""repeated Room rooms"": 4}}";

        private readonly PomeloCatalog _reader = new(Schema.Length * 2);
        private readonly PomeloClient _client =
            new(new PomeloClientConfig { ReceiveBytes = PageBytes, SendBytes = 4096, CatalogBytes = 4096 });

        public RoomListing() => _reader.AddSchemas(PomeloSide.Server, Schema);

        public List<RoomInfo> Rooms { get; } = new();

        public bool IsDone { get; private set; }

        /// <summary>Takes the bytes that have come, which are none at the start, and gives those to send.</summary>
        public byte[] Answer(ReadOnlySpan<byte> input)
        {
            while (!IsDone && _client.TryPollEvent(Instant.Now, ref input, out var news))
            {
                switch (news.Kind)
                {
                    case PomeloEventKind.Dial:
                        _client.HandleOpen("tickwire-csharp", Library.Version);
                        break;
                    case PomeloEventKind.Connected:
                        _client.RequestJson(Instant.Now, Route, "{}");
                        break;
                    case PomeloEventKind.Response:
                        TakePage(Encoding.UTF8.GetString(news.Body));
                        break;
                    case PomeloEventKind.Failed or PomeloEventKind.Closed:
                        throw new IOException($"The server did not answer as a relay: {news.Reason}, {news.Error}.");
                }
            }
            using var output = new MemoryStream();
            while (_client.TryPollTransmit(out var package))
            {
                output.Write(package);
            }
            return output.ToArray();
        }

        public void Dispose()
        {
            _client.Dispose();
            _reader.Dispose();
        }

        private void TakePage(string json)
        {
            var (before, code, message, hasMore) = (Rooms.Count, 0ul, "", false);
            foreach (var item in Read(json))
            {
                switch (item.Name)
                {
                    case "code":
                        code = item.AsUnsigned;
                        break;
                    case "message":
                        message = item.Text;
                        break;
                    case "has_more":
                        hasMore = item.AsUnsigned != 0;
                        break;
                    case "rooms" when item.Kind == PomeloItemKind.Begin:
                        Rooms.Add(new RoomInfo());
                        break;
                    default:
                        Fill(Rooms[^1], item);
                        break;
                }
            }
            if (code != Success)
            {
                throw new IOException($"The relay answered {code}: {message}");
            }
            if (Rooms.Count > MaxRooms || (hasMore && Rooms.Count == before))
            {
                throw new IOException($"The relay's list does not end within {MaxRooms} rooms.");
            }
            IsDone = !hasMore;
            if (hasMore)
            {
                var escaped = string.Concat(Rooms[^1].Name.Select(unit => $"\\u{(int)unit:x4}"));
                _client.RequestJson(Instant.Now, Route, $"{{\"after\":\"{escaped}\"}}");
            }
        }

        private Span<PomeloItem> Read(string json)
        {
            try
            {
                var buffer = new byte[Encoding.UTF8.GetByteCount(json)];
                var body = _reader.EncodeJson(PomeloSide.Server, Route, json, buffer);
                return _reader.Decode(PomeloSide.Server, Route, body, new PomeloItem[body.Length]);
            }
            catch (TickwireException error)
            {
                throw new IOException($"The relay's list is malformed: {error.Message}", error);
            }
        }

        private static void Fill(RoomInfo room, PomeloItem item)
        {
            var count = (int)Math.Min(item.AsUnsigned, int.MaxValue);
            switch (item.Name)
            {
                case "name":
                    room.Name = item.Text;
                    break;
                case "game_id":
                    room.GameId = (uint)item.AsUnsigned;
                    break;
                case "tick_hz":
                    room.TickHz = count;
                    break;
                case "tick_fraction":
                    room.TickFraction = count;
                    break;
                case "mode":
                    room.Mode = item.Text == "match" ? RoomMode.Match : RoomMode.Arena;
                    break;
                case "state":
                    room.State = StateOf(item.Text);
                    break;
                case "seats":
                    room.Seats = count;
                    break;
                case "players":
                    room.Players = count;
                    break;
                case "spectators":
                    room.Spectators = count;
                    break;
            }
        }

        private static RoomState StateOf(string text) => text switch
        {
            "lobby" => RoomState.Lobby,
            "playing" => RoomState.Playing,
            "ended" => RoomState.Ended,
            _ => RoomState.Other,
        };
    }
}
