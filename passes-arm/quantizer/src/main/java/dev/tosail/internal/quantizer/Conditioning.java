package dev.tosail.internal.quantizer;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import java.util.Map;

/**
 * A graph that has been made fit for rounding.
 *
 * @param graph with the same outputs, and with its channels evened out
 * @param balances how, by the first node of each span in the graph that was given
 * @param inputs what is known of its layers' inputs
 */
record Conditioning(
    Graph graph, Map<Node, Balance> balances, Map<Node, LayerInput> inputs, Probe probe) {}
