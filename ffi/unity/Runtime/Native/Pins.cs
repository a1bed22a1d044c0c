#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickwire.Native
{
    /// <summary>Holds in place what a configuration points to, until it is disposed.</summary>
    internal sealed unsafe class Pins : IDisposable
    {
        private readonly List<GCHandle> _handles = new();

        public T* Add<T>(T[] array) where T : unmanaged
        {
            var handle = GCHandle.Alloc(array, GCHandleType.Pinned);
            _handles.Add(handle);
            return (T*)handle.AddrOfPinnedObject();
        }

        public byte* Add(ReadOnlySpan<byte> bytes, out uint length)
        {
            length = (uint)bytes.Length;
            return Add(bytes.ToArray());
        }

        public byte* Add(string text, out uint length) => Add(Encoding.UTF8.GetBytes(text), out length);

        public T* AddOptional<T>(T? value) where T : unmanaged => value is { } some ? Add(new[] { some }) : null;

        public tkw_token_key* Add(IReadOnlyList<TokenKey> keys, out uint count)
        {
            count = (uint)keys.Count;
            return Add(keys.Select(key => key.Raw).ToArray());
        }

        public tkw_resume_token* AddResumeToken(ReadOnlySpan<byte> token)
        {
            if (!token.IsEmpty && token.Length != sizeof(tkw_resume_token))
            {
                throw new TickwireException(ErrorCode.Config,
                    $"a resume token has {sizeof(tkw_resume_token)} bytes, not {token.Length}");
            }
            return token.IsEmpty ? null : (tkw_resume_token*)Add(token, out _);
        }

        public void Dispose()
        {
            foreach (var handle in _handles)
            {
                handle.Free();
            }
            _handles.Clear();
        }
    }
}
