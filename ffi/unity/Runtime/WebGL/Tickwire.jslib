// What a WebGL build needs of the browser. Unity 2021 takes only ES5 here.

/**
 * @typedef {object} Stream
 * @property {WebSocket | null} socket
 * @property {Uint8Array[]} outgoing Waits for the socket to open.
 * @property {Uint8Array[]} incoming
 * @property {number} incomingBytes
 * @property {string} failure Empty until it has ended.
 */

/** @typedef {{ streams: Record<number, Stream>, lastId: number, ticker: Worker | null }} State */

var TickwireLibrary = {
  /** @type {State} */
  $Tickwire: { streams: {}, lastId: 0, ticker: null },

  /**
   * Starts to open a WebSocket, and gives its number. Its messages are taken as one stream of bytes.
   * @param {number} url
   */
  TickwireSocketOpen: function (url) {
    // A browser reads on while the game does not.
    var MAX_INCOMING_BYTES = 1 << 20;
    /** @type {Stream} */
    var stream = { socket: null, outgoing: [], incoming: [], incomingBytes: 0, failure: '' };
    Tickwire.streams[++Tickwire.lastId] = stream;
    try {
      var socket = (stream.socket = new WebSocket(UTF8ToString(url)));
    } catch (error) {
      // Such as ws:// from a page that came by HTTPS.
      stream.failure = String(error);
      return Tickwire.lastId;
    }
    var failure =
      'The browser could not open a WebSocket, and its console says why. The relay needs --tcp and --allow-origin ' +
      location.origin + ', and for wss:// a certificate that is trusted.';
    socket.binaryType = 'arraybuffer';
    socket.onopen = function () {
      failure = 'The server closed the connection.';
      stream.outgoing.splice(0).forEach(function (bytes) {
        socket.send(bytes);
      });
    };
    socket.onmessage = function (message) {
      if (typeof message.data === 'string' || stream.incomingBytes > MAX_INCOMING_BYTES) {
        stream.failure = 'The server sent text, or more than the game has read.';
        socket.close();
        return;
      }
      stream.incoming.push(new Uint8Array(message.data));
      stream.incomingBytes += message.data.byteLength;
    };
    socket.onclose = function () {
      stream.failure = stream.failure || failure;
    };
    return Tickwire.lastId;
  },

  /**
   * @param {number} id
   * @param {number} bytes
   * @param {number} length
   */
  TickwireSocketSend: function (id, bytes, length) {
    var stream = Tickwire.streams[id];
    // Pointers above 2 GiB arrive negative. Emscripten corrects them for `subarray` and `set`, but not for `slice`.
    var copy = HEAPU8.subarray(bytes, bytes + length).slice();
    if (stream.socket && stream.socket.readyState === WebSocket.OPEN) {
      stream.socket.send(copy);
    } else if (stream.socket && stream.socket.readyState === WebSocket.CONNECTING) {
      stream.outgoing.push(copy);
    }
  },

  /**
   * How many bytes wait for the network.
   * @param {number} id
   */
  TickwireSocketUnsent: function (id) {
    var socket = Tickwire.streams[id].socket;
    return socket ? socket.bufferedAmount : 0;
  },

  /**
   * Moves bytes that have come into the buffer, and gives their count.
   * @param {number} id
   * @param {number} buffer
   * @param {number} capacity
   */
  TickwireSocketReceive: function (id, buffer, capacity) {
    var stream = Tickwire.streams[id];
    var length = 0;
    while (length < capacity && stream.incoming.length > 0) {
      var message = stream.incoming[0];
      var part = message.subarray(0, capacity - length);
      HEAPU8.set(part, buffer + length);
      length += part.length;
      if (part.length < message.length) {
        stream.incoming[0] = message.subarray(part.length);
      } else {
        stream.incoming.shift();
      }
    }
    stream.incomingBytes -= length;
    return length;
  },

  /**
   * Writes why the socket has ended, in UTF-8, and gives the length. That is 0 while it has not.
   * @param {number} id
   * @param {number} buffer
   * @param {number} capacity
   */
  TickwireSocketFailure: function (id, buffer, capacity) {
    var failure = Tickwire.streams[id].failure;
    if (!failure) {
      return 0;
    }
    var text = new TextEncoder().encode(failure).subarray(0, capacity);
    HEAPU8.set(text, buffer);
    return text.length;
  },

  /**
   * The browser still sends what it was given.
   * @param {number} id
   */
  TickwireSocketClose: function (id) {
    var socket = Tickwire.streams[id].socket;
    delete Tickwire.streams[id];
    if (socket) {
      socket.close();
    }
  },

  /**
   * @param {number} buffer
   * @param {number} length
   */
  TickwireRandom: function (buffer, length) {
    HEAPU8.set(crypto.getRandomValues(new Uint8Array(length)), buffer);
  },

  /**
   * Calls back about 60 times a second for as long as the page gets no animation frames: in a hidden tab, or in a
   * frame that is scrolled out of view. The page's own timers may then run only once a minute, but a worker's run on.
   * @param {number} callback
   */
  TickwireStartTicker: function (callback) {
    var TICK_MS = 16;
    var STALLED_MS = 100;
    var script = 'onmessage = function (wait) { setTimeout(function () { postMessage(0); }, wait.data); };';
    var url = URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
    var worker = (Tickwire.ticker = new Worker(url));
    URL.revokeObjectURL(url);
    var lastFrame = 0;
    var noteFrame = function () {
      lastFrame = performance.now();
      if (Tickwire.ticker === worker) {
        requestAnimationFrame(noteFrame);
      }
    };
    // Each tick asks for the next, so none pile up behind a long frame.
    worker.onmessage = function () {
      var isStalled = performance.now() - lastFrame > STALLED_MS;
      worker.postMessage(isStalled ? TICK_MS : STALLED_MS / 2);
      if (isStalled) {
        {{{ makeDynCall('v', 'callback') + '();' }}}
      }
    };
    worker.onerror = function () {
      console.error('tickwire cannot play in a hidden tab: the Content-Security-Policy must allow worker-src blob:.');
    };
    noteFrame();
    worker.postMessage(STALLED_MS);
  },

  TickwireStopTicker: function () {
    if (Tickwire.ticker) {
      Tickwire.ticker.onmessage = null;
      Tickwire.ticker.terminate();
      Tickwire.ticker = null;
    }
  },
};

autoAddDeps(TickwireLibrary, '$Tickwire');
mergeInto(LibraryManager.library, TickwireLibrary);
