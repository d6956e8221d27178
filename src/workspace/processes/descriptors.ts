export { startWithoutTerminals as spawnWithoutTerminals } from '../../platform/watchdog.ts';
