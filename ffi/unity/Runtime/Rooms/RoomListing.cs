#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Members = System.Collections.Generic.Dictionary<string, object?>;

namespace Tickwire.FrameSync
{
    /// <summary>Gathers a relay's rooms, page by page.</summary>
    internal sealed class RoomListing
    {
        public const string Route = "relay.rooms.list";

        private const int MaxRooms = 100_000, Success = 200;

        public List<RoomInfo> Rooms { get; } = new();

        /// <summary>The body that asks for the next page; null after the last.</summary>
        public string? NextRequest { get; private set; } = "{}";

        /// <exception cref="IOException">The page is malformed, or is a refusal.</exception>
        public void TakePage(string json)
        {
            try
            {
                TakePage(As<Members>(Json.Parse(json), "a page"));
            }
            catch (FormatException error)
            {
                throw new IOException($"The relay's list is malformed: {error.Message}", error);
            }
        }

        private void TakePage(Members page)
        {
            if (Whole(page, "code") is var code && code != Success)
            {
                throw new IOException($"The relay answered {code}: {Get(page, "message", "")}");
            }
            var (rooms, hasMore) = (Get(page, "rooms", new List<object?>()), Get(page, "has_more", false));
            Rooms.AddRange(rooms.Select(room => Describe(As<Members>(room, "a room"))));
            if (Rooms.Count > MaxRooms || (hasMore && rooms.Count == 0))
            {
                throw new IOException($"The relay's list does not end within {MaxRooms} rooms.");
            }
            NextRequest = hasMore ? $"{{\"after\":\"{Escape(Rooms[^1].Name)}\"}}" : null;
        }

        private static string Escape(string text) => string.Concat(text.Select(unit => $"\\u{(int)unit:x4}"));

        private static RoomInfo Describe(Members room) => new()
        {
            Name = As<string>(room.GetValueOrDefault("name"), "name"),
            GameId = Whole(room, "game_id"),
            TickHz = Count(room, "tick_hz"),
            TickFraction = Count(room, "tick_fraction"),
            Mode = Get(room, "mode", "") == "match" ? RoomMode.Match : RoomMode.Arena,
            State = Get(room, "state", "") switch
            {
                "lobby" => RoomState.Lobby,
                "playing" => RoomState.Playing,
                "ended" => RoomState.Ended,
                _ => RoomState.Other,
            },
            Seats = Count(room, "seats"),
            Players = Count(room, "players"),
            Spectators = Count(room, "spectators"),
        };

        private static int Count(Members members, string name) => (int)Math.Min(Whole(members, name), int.MaxValue);

        private static uint Whole(Members members, string name) =>
            Get(members, name, 0.0) is var number && number == (uint)number
                ? (uint)number
                : throw new FormatException($"{name} is out of range");

        private static T Get<T>(Members members, string name, T absent) =>
            members.GetValueOrDefault(name) is { } value ? As<T>(value, name) : absent;

        private static T As<T>(object? value, string name) =>
            value is T typed ? typed : throw new FormatException($"{name} has the wrong type");
    }
}
