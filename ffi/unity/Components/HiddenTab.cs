#nullable enable
using System;
using UnityEngine;

namespace Tickwire.Unity
{
    /// <summary>
    /// Keeps a WebGL build's connection going while its tab is hidden, when Unity updates once per second or less. The
    /// runners use it, and a game that updates a session by itself should too.
    /// </summary>
    public static class HiddenTab
    {
        private static Action? _handlers;

        /// <summary>
        /// Raised about 60 times per second while the browser draws no frames, outside Unity's own loop. On other
        /// platforms it is never raised.
        /// </summary>
        public static event Action? Tick
        {
            add => SetHandlers(_handlers + value);
            remove => SetHandlers(_handlers - value);
        }

        private static void SetHandlers(Action? handlers)
        {
#if UNITY_WEBGL && !UNITY_EDITOR
            if (handlers is null)
            {
                Jslib.TickwireStopTicker();
            }
            else if (_handlers is null)
            {
                Jslib.TickwireStartTicker(Raise);
            }
#endif
            _handlers = handlers;
        }

        [AOT.MonoPInvokeCallback(typeof(Action))]
        private static void Raise()
        {
            try
            {
                _handlers?.Invoke();
            }
            catch (Exception error)
            {
                // As Unity does for an Update. In JavaScript, it would stop the whole player.
                Debug.LogException(error);
            }
        }
    }
}
