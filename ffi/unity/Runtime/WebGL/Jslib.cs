#if UNITY_WEBGL && !UNITY_EDITOR
#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Tickwire
{
    /// <summary>The functions of Tickwire.jslib, which explains them.</summary>
    internal static unsafe class Jslib
    {
        [DllImport("__Internal")]
        public static extern int TickwireSocketOpen(string url);

        [DllImport("__Internal")]
        public static extern void TickwireSocketSend(int id, byte* bytes, int length);

        [DllImport("__Internal")]
        public static extern int TickwireSocketUnsent(int id);

        [DllImport("__Internal")]
        public static extern int TickwireSocketReceive(int id, byte* buffer, int capacity);

        [DllImport("__Internal")]
        public static extern int TickwireSocketFailure(int id, byte* buffer, int capacity);

        [DllImport("__Internal")]
        public static extern void TickwireSocketClose(int id);

        [DllImport("__Internal")]
        public static extern void TickwireRandom(byte* buffer, int length);

        [DllImport("__Internal")]
        public static extern void TickwireStartTicker(Action callback);

        [DllImport("__Internal")]
        public static extern void TickwireStopTicker();
    }
}
#endif
