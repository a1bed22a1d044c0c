#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Pomelo
{
    /// <summary>
    /// The body of a data package, for a tool or a proxy that works below <see cref="PomeloClient"/>.
    /// </summary>
    public unsafe ref struct PomeloMessage
    {
        /// <summary>What it is for.</summary>
        public PomeloMessageKind Kind { get; set; }

        /// <summary>That of a request or response. pomelo answers only ids from 1 to 2^31 - 1.</summary>
        public uint Id { get; set; }

        /// <summary>The flag that says that the body is compressed. The library only passes it on.</summary>
        public bool IsGzipped { get; set; }

        /// <summary>The route in UTF-8, unless it goes by <see cref="Code"/>. A response has neither.</summary>
        public ReadOnlySpan<byte> Route { get; set; }

        /// <summary>The route's number in the server's dictionary: up to 65535.</summary>
        public uint? Code { get; set; }

        /// <summary>JSON, or protobuf if the route has a schema.</summary>
        public ReadOnlySpan<byte> Body { get; set; }

        /// <summary>Reads the body of a data package. The message points into it.</summary>
        public static PomeloMessage Decode(ReadOnlySpan<byte> bytes)
        {
            var raw = Sized<tkw_pomelo_message>();
            fixed (byte* start = bytes)
            {
                Check(tkw_pomelo_message_decode(start, (uint)bytes.Length, &raw));
                var kind = (PomeloMessageKind)raw.kind;
                return new PomeloMessage
                {
                    Kind = kind,
                    Id = raw.id,
                    IsGzipped = raw.is_gzipped != 0,
                    Route = Bytes(raw.route.name, raw.route.name_len),
                    Code = raw.route.name == null && kind != PomeloMessageKind.Response
                        ? raw.route.code
                        : default(uint?),
                    Body = Bytes(raw.body, raw.body_len),
                };
            }
        }

        /// <summary>Writes the message, and returns it: at most 7 bytes more than its route and body.</summary>
        public readonly Span<byte> Encode(Span<byte> destination)
        {
            uint length;
            // An empty span pins as null, which would mean a code.
            byte emptyName = 0;
            var raw = Sized(new tkw_pomelo_message { kind = (uint)Kind, id = Id, is_gzipped = Bool(IsGzipped) });
            fixed (byte* name = Route, body = Body, buffer = destination)
            {
                if (Code is { } code)
                {
                    raw.route.code = code;
                }
                else
                {
                    raw.route.name = name == null ? &emptyName : name;
                    raw.route.name_len = (uint)Route.Length;
                }
                raw.body = body;
                raw.body_len = (uint)Body.Length;
                Check(tkw_pomelo_message_encode(&raw, buffer, (uint)destination.Length, &length));
            }
            return destination[..(int)length];
        }
    }
}
