/** What the runtime's other two packages share. It is not exported, and may change. */
package dev.ferrule.internal;
