// A client of `tickwire relay --tcp`, written from docs/wire.md on the pomelo-protocol package.
// It lists the rooms, enters the first as a spectator in plain mode, and reads the start of its log.
//
// Usage: node relay-client.js tcp://HOST:PORT | ws://HOST:PORT

const assert = require('node:assert/strict');
const { EventEmitter, on, once } = require('node:events');
const net = require('node:net');
const { Message, Package } = require('pomelo-protocol');
const WebSocket = require('ws');

const NONCE = Buffer.from('a1b2c3d4e5f60718', 'hex');
const ECHO = Buffer.from('0badf00d', 'hex');

/** @typedef {{ name: string, game_id: number, tick_hz: number, tick_fraction: number, seats: number }} Room */

class Client {
  #emitter = new EventEmitter();
  #packages = on(this.#emitter, 'package');
  /** @type {(bytes: Buffer) => void} */
  #write = () => assert.fail('not connected');
  /** @type {Record<string, number>} */
  dict = {};

  /** @param {URL} url */
  async connect(url) {
    if (url.protocol === 'ws:') {
      const socket = new WebSocket(url);
      socket.on('message', (/** @type {Buffer} */ bytes) => this.#emitter.emit('package', Package.decode(bytes)));
      this.#write = (bytes) => socket.send(bytes);
      await once(socket, 'open');
    } else {
      const socket = net.connect(Number(url.port), url.hostname);
      let unread = Buffer.alloc(0);
      socket.on('data', (bytes) => (unread = this.#takePackages(Buffer.concat([unread, bytes]))));
      this.#write = (bytes) => socket.write(bytes);
    }
    this.#write(Package.encode(Package.TYPE_HANDSHAKE, Buffer.from('{"sys":{"type":"js","version":"1"}}')));
    const { code, sys } = JSON.parse(String(await this.next(Package.TYPE_HANDSHAKE)));
    assert.deepEqual([code, sys.heartbeat], [200, 3]);
    this.dict = sys.dict;
    this.#write(Package.encode(Package.TYPE_HANDSHAKE_ACK));
    await this.next(Package.TYPE_HEARTBEAT);
    this.#write(Package.encode(Package.TYPE_HEARTBEAT));
    await this.next(Package.TYPE_HEARTBEAT);
  }

  /**
   * The package's decoder takes only whole packages. Returns the bytes that are left.
   * @param {Buffer} bytes
   */
  #takePackages(bytes) {
    while (bytes.length >= 4 && bytes.length >= 4 + bytes.readUIntBE(1, 3)) {
      const length = 4 + bytes.readUIntBE(1, 3);
      this.#emitter.emit('package', Package.decode(bytes.subarray(0, length)));
      bytes = bytes.subarray(length);
    }
    return Buffer.from(bytes);
  }

  /**
   * @param {number} type
   * @returns {Promise<Buffer>}
   */
  async next(type) {
    const [received] = (await this.#packages.next()).value;
    assert.equal(received.type, type);
    return received.body;
  }

  /**
   * @param {number} id
   * @param {string | number} route
   */
  async request(id, route) {
    this.#send(id, Message.TYPE_REQUEST, route, Buffer.from('{}'));
    const response = Message.decode(await this.next(Package.TYPE_DATA));
    assert.deepEqual([response.type, response.id], [Message.TYPE_RESPONSE, id]);
    return JSON.parse(String(response.body));
  }

  /**
   * Sends a frame sync packet, and returns the next one from the relay.
   * @param {(Buffer | number[])[]} parts
   * @returns {Promise<Buffer>}
   */
  async exchange(...parts) {
    this.#send(0, Message.TYPE_NOTIFY, this.dict['relay.sync.packet'], concat(parts));
    const push = Message.decode(await this.next(Package.TYPE_DATA));
    assert.deepEqual([push.type, push.route], [Message.TYPE_PUSH, this.dict.onPacket]);
    return push.body;
  }

  /**
   * @param {number} id
   * @param {number} type
   * @param {string | number} route
   * @param {Buffer} body
   */
  #send(id, type, route, body) {
    this.#write(Package.encode(Package.TYPE_DATA, Message.encode(id, type, typeof route === 'number', route, body)));
  }
}

/** @type {(parts: (Buffer | number[])[]) => Buffer} */
const concat = (parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

/** @type {(value: number, bytes: number) => number[]} */
const littleEndian = (value, bytes) => Array.from({ length: bytes }, (_, index) => (value >>> (8 * index)) & 0xff);

/** @type {(value: number) => number[]} */
const varint = (value) => (value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)]);

/** @type {(bytes: Buffer) => Buffer} */
const counted = (bytes) => concat([varint(bytes.length), bytes]);

/**
 * A spectator's hello, for a game with one byte of input.
 * @param {Room} room
 */
function hello(room) {
  const sizesAndTimes = [1024, 32, 500, 2000, 10000, 15000, 250, 1000].flatMap(varint);
  const game = [...littleEndian(room.game_id, 4), room.tick_hz, 1, room.seats, 1, 0];
  const rules = concat([game, sizesAndTimes, [0, 0, 0], varint(room.tick_fraction)]);
  const link = [...littleEndian(1200, 2), ...littleEndian(4096, 2), ...littleEndian(100000, 4)];
  // Plain mode, a newcomer, and no claims. Then no ticket, no seats, and a build with lobbies but no compression.
  const prefix = concat([ECHO, [0, 0], Buffer.alloc(8), NONCE, counted(Buffer.from(room.name)), [0]]);
  return concat([prefix, link, [0], [0, 1], counted(rules)]);
}

/**
 * @param {Client} client
 * @param {Room} room
 */
async function watch(client, room) {
  const challenge = await client.exchange([0x01], ECHO, [2, 2], Buffer.alloc(9));
  assert.deepEqual(challenge.subarray(0, 6), concat([[0x02], ECHO, [2]]));
  const greeting = hello(room);
  const accept = await client.exchange([0x03], challenge.subarray(6, 14), littleEndian(greeting.length, 2), [0], greeting);
  assert.deepEqual(accept.subarray(0, 6), concat([[0x04], ECHO, [0]]));

  // The id follows the relay's nonce. Packets count from 1, and both streams from 0.
  const id = accept.subarray(14, 16);
  const log = await client.exchange([0x80], id, littleEndian(1, 2), Buffer.alloc(4));
  // While the log is short, so is the packet, and its offset is one byte.
  const [kind, start] = log[0] < 0x80 ? [0x60, 8] : [0xc0, 9];
  assert.deepEqual([log[0] & 0xf3, log.subarray(1, 3), log.readUIntLE(7, start - 7)], [kind, id, 0]);
  // Empty settings, then the begin record.
  assert.deepEqual([...log.subarray(start, start + 3)], [0x87, 0, 0x80]);
}

async function main() {
  const client = new Client();
  await client.connect(new URL(process.argv[2]));
  const list = await client.request(127, 'relay.rooms.list');
  assert.deepEqual(await client.request(128, client.dict['relay.rooms.list']), list);
  assert.equal((await client.request(129, 'no.such.route')).code, 500);
  await watch(client, list.rooms[0]);
  process.stdout.write(JSON.stringify(list), () => process.exit(0));
}

main();
