#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Tickwire.Pomelo;

namespace Tickwire.FrameSync
{
    /// <summary>Asks <c>tickwire relay --tcp</c> for its rooms.</summary>
    public static class RoomDirectory
    {
        private const int PageBytes = 64 << 10;

        private static readonly TimeSpan Timeout = TimeSpan.FromSeconds(10);

        /// <summary>
        /// Every room of the relay whose TCP port is at "HOST:PORT", or at a tcp://, ws:// or wss:// address, in the
        /// order of their names' bytes, up to 100,000.
        /// </summary>
        /// <exception cref="FormatException">The address has another form.</exception>
        /// <exception cref="IOException">
        /// The relay cannot be reached, is silent for 10 s, or does not list its rooms. The message says which.
        /// </exception>
        public static Task<IReadOnlyList<RoomInfo>> ListAsync(string address) =>
            ListAsync(address, CancellationToken.None);

        /// <summary>The same, and it can be cancelled.</summary>
        public static async Task<IReadOnlyList<RoomInfo>> ListAsync(string address, CancellationToken cancellation)
        {
            using var relay = new RelayConnection(StreamAddress.Parse(address), PageBytes, Timeout);
            var listing = new RoomListing();
            while (true)
            {
                cancellation.ThrowIfCancellationRequested();
                Converse(relay, listing);
                if (listing.NextRequest is null)
                {
                    return listing.Rooms;
                }
#if UNITY_WEBGL && !UNITY_EDITOR
                // A browser's player has no timers or thread pool. This goes on in the next frame.
                await Task.Yield();
#else
                await Task.Delay(1, cancellation).ConfigureAwait(false);
#endif
            }
        }

        /// <summary>Takes what has come, and asks for the next page.</summary>
        private static void Converse(RelayConnection relay, RoomListing listing)
        {
            for (var turn = 0; turn < Packets.MaxPerUpdate && relay.TryPollEvent(out var news); turn++)
            {
                switch (news.Kind)
                {
                    case PomeloEventKind.Response:
                        listing.TakePage(Encoding.UTF8.GetString(news.Body));
                        goto case PomeloEventKind.Connected;
                    case PomeloEventKind.Connected:
                        if (listing.NextRequest is not { } request)
                        {
                            return;
                        }
                        relay.Request(RoomListing.Route, request);
                        break;
                    case PomeloEventKind.Failed when news.Error != ErrorCode.Disconnected:
                        throw new IOException($"The relay at {relay.Address} did not list its rooms: {news.Error}.");
                    case PomeloEventKind.Closed:
                        throw new IOException($"The relay at {relay.Address} cannot be reached: {relay.LastError}");
                }
            }
        }
    }
}
