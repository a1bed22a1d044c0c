#nullable enable
using System;
using Tickwire.Native;
using static Tickwire.Native.Interop;
using static Tickwire.Native.NativeMethods;

namespace Tickwire.Pomelo
{
    /// <summary>
    /// A route dictionary and protobuf schemas. A look-up takes time in proportion to the number of routes.
    /// </summary>
    public sealed unsafe partial class PomeloCatalog : NativeObject
    {
        /// <summary>An empty catalog that can grow to 256 KiB.</summary>
        public PomeloCatalog() : this(256 << 10) { }

        /// <summary>
        /// An empty catalog that can grow to <paramref name="catalogBytes"/>, of which up to 16 MiB are used. A route
        /// takes 7 bytes and its name, a schema 5 and its name, and a field 11 and its name.
        /// </summary>
        public PomeloCatalog(int catalogBytes)
        {
            uint bytes;
            Check(tkw_pomelo_catalog_bytes(Count(catalogBytes), &bytes));
            tkw_pomelo_catalog* handle;
            Adopt(tkw_pomelo_catalog_init(Allocate(bytes), bytes, (uint)catalogBytes, &handle), handle);
        }

        /// <summary>Opens a copy of what <see cref="Save"/> gave. Nothing can be added to it.</summary>
        public PomeloCatalog(ReadOnlySpan<byte> saved)
        {
            uint bytes;
            Check(tkw_pomelo_catalog_bytes(0, &bytes));
            tkw_pomelo_catalog* handle;
            Adopt(tkw_pomelo_catalog_open(Allocate(bytes), bytes, Keep(saved), (uint)saved.Length, &handle), handle);
        }

        internal PomeloCatalog(PomeloClient owner, tkw_pomelo_catalog* handle) : base(owner, handle) { }

        internal tkw_pomelo_catalog* Handle => (tkw_pomelo_catalog*)Pointer;

        private tkw_pomelo_catalog* Writable =>
            IsLent ? throw new InvalidOperationException("A client's catalog is read-only.") : Handle;

        /// <summary>Gives a route the next code, counting from 1, unless it has one.</summary>
        public uint AddRoute(string route)
        {
            uint code;
            using var name = new Utf8(route);
            fixed (byte* start = name)
            {
                Check(tkw_pomelo_catalog_add_route(Writable, start, name.Length, &code));
            }
            return code;
        }

        /// <summary>Adds the schemas of what a side sends, from the text of pomelo's protos file.</summary>
        public void AddSchemas(PomeloSide side, string json)
        {
            using var text = new Utf8(json);
            fixed (byte* start = text)
            {
                Check(tkw_pomelo_catalog_add_schemas(Writable, (uint)side, start, text.Length));
            }
        }

        /// <summary>The catalog with its versions and a checksum.</summary>
        public byte[] Save()
        {
            uint length;
            Check(tkw_pomelo_catalog_saved_len(Handle, &length));
            var saved = new byte[length];
            fixed (byte* start = saved)
            {
                Check(tkw_pomelo_catalog_save(Handle, start, length, &length));
            }
            return saved;
        }

        /// <summary>The code of a route, if it has one.</summary>
        public uint? GetCode(string route)
        {
            uint code;
            using var name = new Utf8(route);
            fixed (byte* start = name)
            {
                return Found(tkw_pomelo_catalog_code(Handle, start, name.Length, &code)) ? code : default(uint?);
            }
        }

        /// <summary>The route of a code, if there is one.</summary>
        public string? GetRoute(uint code)
        {
            byte* start;
            uint length;
            return Found(tkw_pomelo_catalog_route(Handle, code, &start, &length)) ? Text(start, length) : null;
        }

        /// <summary>The codes in the server's order, from index 0 until it gives null.</summary>
        public uint? GetCodeAt(int index)
        {
            uint code;
            return Found(tkw_pomelo_catalog_code_at(Handle, Count(index), &code)) ? code : default(uint?);
        }

        /// <summary>Whether what a side sends on a route is protobuf. If not, it is JSON.</summary>
        public bool HasSchema(PomeloSide side, string route)
        {
            uint has;
            using var name = new Utf8(route);
            fixed (byte* start = name)
            {
                Check(tkw_pomelo_catalog_has_schema(Handle, (uint)side, start, name.Length, &has));
            }
            return has != 0;
        }

        private protected override void Finish(void* handle) =>
            Check(tkw_pomelo_catalog_finish((tkw_pomelo_catalog*)handle));
    }
}
