using System;
using System.Linq;
using System.Text.Json;
using Tickwire.FrameSync;

namespace Planes
{
    /// <summary>Every line that is printed, both for people and as JSON.</summary>
    internal sealed class Report
    {
        private readonly bool _json;
        private readonly bool[] _isDirect = new bool[World.Seats];

        public Report(bool json) => _json = json;

        public void Status(Session session, SessionStatusKind phase)
        {
            var status = phase.ToString().ToLowerInvariant();
            var seat = session.Seats.First;
            var reason = phase is SessionStatusKind.Ended or SessionStatusKind.Closed ? session.DescribeStatus() : null;
            var detail = reason is not null ? $": {reason}" : seat is not null ? $" in seat {seat}" : "";
            Print($"status {status}{detail}", new { @event = "status", status, seat, reason });
        }

        public void Event(Session session, SessionEvent news)
        {
            var frame = news.Frame.Number;
            switch (news.Kind)
            {
                case SessionEventKind.Status:
                    Status(session, news.Status);
                    break;
                case SessionEventKind.Checkpoint or SessionEventKind.Agreed:
                    var name = news.Kind == SessionEventKind.Agreed ? "agreed" : "checkpoint";
                    var digest = news.Digest.ToString();
                    Print($"{name} {frame} {digest}", new { @event = name, frame, digest });
                    break;
                case SessionEventKind.Desync:
                    var (outvoted, verdict) = (news.WasOutvoted, news.WasOutvoted ? "outvoted" : "tie");
                    Print($"desync {frame} {verdict}", new { @event = "desync", frame, outvoted });
                    break;
                case SessionEventKind.Reloaded:
                    Print($"reloaded {frame}", new { @event = "reloaded", frame });
                    break;
            }
        }

        public void NewPaths(Session session)
        {
            for (var seat = 0; seat < _isDirect.Length; seat++)
            {
                var ping = session.TryGetSeatStats(seat, out var stats) ? stats.DirectRoundTrip : null;
                if (!_isDirect[seat] && (int?)ping?.TotalMilliseconds is { } millis)
                {
                    Print($"direct to seat {seat}, {millis} ms", new { @event = "direct", seat, ping_ms = millis });
                }
                _isDirect[seat] = ping is not null;
            }
        }

        public void Result(Session session, World world, int frames, string? error)
        {
            var stats = session.Stats;
            var scores = world.Planes.ToArray().Select(plane => plane.Score).ToArray();
            var text = $"Played {frames} frames with {stats.Rollbacks} rollbacks, {stats.FilledInputs} filled inputs "
                + $"and {stats.Resyncs} reloads.\nScores in round {world.Round}: {string.Join(", ", scores)}.";
            Print(text, new
            {
                @event = "result",
                ok = error is null,
                error,
                frames,
                seat = session.Seats.First,
                rollbacks = stats.Rollbacks,
                filled_inputs = stats.FilledInputs,
                reloads = stats.Resyncs,
                ping_ms = (int)stats.RoundTrip.TotalMilliseconds,
                round = world.Round,
                scores,
            });
        }

        private void Print(string text, object fields) =>
            Console.WriteLine(_json ? JsonSerializer.Serialize(fields) : text);
    }
}
